"""Fast inference with pretrained encoders, and its cache."""
