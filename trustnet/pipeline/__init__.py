"""Methods and configs, feature extraction, model folders and verdicts."""
