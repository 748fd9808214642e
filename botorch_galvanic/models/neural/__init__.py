"""The neural ensemble, and its fusion with a GP."""
