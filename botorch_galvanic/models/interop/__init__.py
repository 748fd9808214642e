"""`FittedGP`, and the adapters from other BoTorch models."""
