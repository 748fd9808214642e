"""Timings beside a peer, and at ten times the usual size."""
