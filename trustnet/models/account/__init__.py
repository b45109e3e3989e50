"""The account network: one model over an account's profile and posts."""
