"""Windows to one named row for each account."""
