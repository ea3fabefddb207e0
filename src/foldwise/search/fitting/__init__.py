"""Every candidate's held-out predictions, each computed once."""
