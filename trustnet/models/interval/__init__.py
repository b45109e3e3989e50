"""MAPM's interval net (SIDN), which measures how predictable the intervals between an account's posts are."""
