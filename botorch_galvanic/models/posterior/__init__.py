"""A Gaussian process given its data, and its means over boxes."""
