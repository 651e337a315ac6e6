"""Intervals, tests and verdicts, from the estimates and their variances."""
