"""Files to validated tables, tables to windows, windows to batches."""
