"""A range or a set of labels for each new row."""
