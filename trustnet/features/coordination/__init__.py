"""Accounts that act together more often than chance allows."""
