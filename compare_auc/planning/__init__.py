"""Sample size, power and detectable differences."""
