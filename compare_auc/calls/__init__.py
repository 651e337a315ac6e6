"""The public calls: their signatures, their docstrings and the order of their steps."""
