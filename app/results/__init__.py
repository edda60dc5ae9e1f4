"""What scores add up to: leaderboards, intervals, charts and comparisons."""
