"""Marked entries that organizers add, which take no rank."""
