"""Guided completion."""
