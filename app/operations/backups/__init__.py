"""Backing a server up, and restoring it."""
