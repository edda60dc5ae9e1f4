"""Results as files, and a finished challenge as a static site."""
