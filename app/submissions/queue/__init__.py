"""Scoring runs: waiting, being claimed and ending. Their rows are the queue."""
