"""Rows that are not independent of each other: copies, groups, and an order in time."""
