"""What a challenge discloses, caps and holds of people's work, compared before and after every change."""
