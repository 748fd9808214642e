"""The liquid on the metal: brine, the film that salt forms in humid air, and its hours."""
