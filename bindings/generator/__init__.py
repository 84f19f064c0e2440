"""Generates the language boundaries from the API table."""
