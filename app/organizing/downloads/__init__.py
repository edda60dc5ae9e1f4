"""Organizers add, change and remove the files that a challenge hosts."""
