"""What organizers watch: the queue, workers, failures, flags and the audit log."""
