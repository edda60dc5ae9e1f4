"""Uploads that resume: a zip arrives in parts, and a later request says what it is for."""
