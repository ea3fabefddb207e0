"""The shortcuts' mathematics, as functions on arrays."""
