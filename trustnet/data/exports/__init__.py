"""Readers of what crawlers and platforms write, each recognised by its content."""
