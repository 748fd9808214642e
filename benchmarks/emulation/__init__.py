"""The surrogate beside its peers, on public emulation functions and on real tables."""
