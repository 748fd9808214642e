"""The three experiments of Venkatraman et al. (2024), rerun on the built-in simulator."""
