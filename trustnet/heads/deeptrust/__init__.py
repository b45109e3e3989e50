"""DeepTrust's head: reputation and an MLP."""
