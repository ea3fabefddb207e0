"""The study with a target: candidates, nesting, choice and checks."""
