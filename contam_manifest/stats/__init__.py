"""Tests, bounds, verdicts and seeded randomness."""
