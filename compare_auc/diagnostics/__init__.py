"""Descriptions of a model's scores: bins, calibration, gains, stability and thresholds."""
