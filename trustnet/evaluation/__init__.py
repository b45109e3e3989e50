"""Cross-validation and its figures."""
