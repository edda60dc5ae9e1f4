"""Charts and pages that say what a score means."""
