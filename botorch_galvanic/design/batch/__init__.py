"""Ways to make a batch: K-means, greedy choice, refinement and MaxPro."""
