"""MAPM's consistency scorer: how well a post's text fits its picture."""
