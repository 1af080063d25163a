"""The two papers' experiments. Each writes a JSON file of figures, from which the claims get their verdicts."""
