"""Probes of tables."""
