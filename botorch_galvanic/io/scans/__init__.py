"""Potentiostat files: the make, the columns, what the lines above them say, and the curve."""
