"""Cross-validation, metrics and baselines."""
