"""Shortcuts for linear models."""
