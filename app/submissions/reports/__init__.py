"""A team's PDF report on its entry."""
