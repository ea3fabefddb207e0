"""From curves to a verdict: a chosen model's (`curves`), or a training history's (`history`)."""
