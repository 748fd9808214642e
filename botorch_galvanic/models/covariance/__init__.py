"""The terms whose sum is a covariance."""
