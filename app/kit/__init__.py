"""Plumbing that every subject uses: settings, the database, the broker, stored files and caches."""
