"""The studies behind docs/calibration.md. Run them with `python -m calibration`."""
