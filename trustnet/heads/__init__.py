"""Rows to verdicts, as plain fit/predict objects."""
