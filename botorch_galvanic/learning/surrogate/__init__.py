"""The estimator, with its scales, trend, slips and calibration."""
