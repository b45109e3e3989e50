"""Files, cells and times: bytes to typed tables, and back."""
