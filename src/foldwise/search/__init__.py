"""Which candidates are fitted, and which is chosen."""
