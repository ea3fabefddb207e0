"""The fits that follow the final choice: the delivered model, and those that explain it."""
