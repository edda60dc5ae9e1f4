"""Turns a CodaLab or Codabench bundle into a challenge."""
