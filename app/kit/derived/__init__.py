"""What is worked out from stored results and truths. It is a cache: losing it loses nothing."""
