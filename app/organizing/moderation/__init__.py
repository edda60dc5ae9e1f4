"""What organizers do about teams: approve, grant attempts, disqualify and merge."""
