"""Stored models record it."""

__version__ = "0.2.0"
