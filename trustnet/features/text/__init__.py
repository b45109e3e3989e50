"""Features of what accounts write."""
