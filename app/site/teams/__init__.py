"""A team's own page and routes, which show its members beside its attempts."""
