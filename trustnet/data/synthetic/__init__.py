"""Made-up accounts, for demos and tests."""
