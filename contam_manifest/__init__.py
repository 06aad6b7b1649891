"""Checkable claims about benchmark contamination."""
