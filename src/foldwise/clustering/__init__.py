"""The study without a target."""
