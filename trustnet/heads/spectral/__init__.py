"""MAPM's head: spectral clustering."""
