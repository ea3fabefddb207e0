"""Candidates and folds in, predictions out."""
