"""The Zero-CoT Probe."""
