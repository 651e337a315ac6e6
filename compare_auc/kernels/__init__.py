"""Compiled scans and the threads that run them: the only layer that knows numba."""
