"""EGSLA's head: label propagation."""
