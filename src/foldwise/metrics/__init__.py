"""Predictions in, scores and intervals out."""
