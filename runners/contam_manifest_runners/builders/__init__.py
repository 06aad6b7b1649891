"""Builders of derived datasets."""
