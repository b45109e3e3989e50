"""MAPM's domain classifier: the topic of a text."""
