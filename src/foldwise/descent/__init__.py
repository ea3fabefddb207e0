"""Gradient descent: losses, penalties, update rules and step sizes, as small pieces that combine freely.

Arrays lead with a models axis, so that many folds, penalties and step sizes train as one matrix. Weights
are (models, outputs, columns + 1), for standardised columns, with the intercept last.
"""
