"""Features of the pictures that accounts post."""
