"""MAPM's domain classifier, which predicts the topic of a text."""
