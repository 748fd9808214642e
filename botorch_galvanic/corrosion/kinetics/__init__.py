"""A metal's reactions, from its specimens and their brines."""
