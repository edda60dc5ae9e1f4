"""Boards that rank teams over several phases."""
