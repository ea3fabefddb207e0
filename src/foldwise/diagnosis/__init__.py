"""Curves in, a verdict out."""
