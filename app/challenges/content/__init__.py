"""A challenge's further pages and its images."""
