"""Columns that mislead: identifiers, leaks and wild values."""
