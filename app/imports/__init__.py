"""Moving in from another platform: its bundles and its past results."""
