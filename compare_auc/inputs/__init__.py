"""Turn whatever a user passes into a validated sample."""
