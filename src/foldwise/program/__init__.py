"""The delivered model: a few kinds of step, and their evaluator."""
