"""How much the estimates vary: from influence values, from resamples, or from a model of the scores."""
