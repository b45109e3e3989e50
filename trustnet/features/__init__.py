"""Feature groups, which turn account windows into named features."""
