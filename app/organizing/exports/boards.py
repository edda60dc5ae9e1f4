"""A whole leaderboard as one viewer may take it away: as JSON, as CSV or as a booktabs table."""
