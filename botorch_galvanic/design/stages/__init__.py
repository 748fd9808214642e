"""The choices of each stage of a round: its environments, and their runs."""
