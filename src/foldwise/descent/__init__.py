"""Losses, penalties and update rules for gradient descent."""
