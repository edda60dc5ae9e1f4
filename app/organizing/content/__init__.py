"""Editing a challenge's further pages, its logo and its images."""
