"""Results from another platform, ranked on a leaderboard without having been scored here."""
