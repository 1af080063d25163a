"""Training: Orthrus, Hydra and the sphere's maps."""
