"""One scan: its curve, its sweeps, the cell that it was measured in, and its fit."""
