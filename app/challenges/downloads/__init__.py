"""The files that a challenge hosts for teams to download."""
