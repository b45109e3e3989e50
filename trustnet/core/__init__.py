"""Errors, settings, atomic writes and console output."""
