"""Heads: fit/predict objects that turn features into probabilities."""
