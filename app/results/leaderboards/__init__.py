"""Each team's entry, ranked."""
