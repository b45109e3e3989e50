"""MAPM's interval net (SIDN): how predictable an account's pauses are."""
