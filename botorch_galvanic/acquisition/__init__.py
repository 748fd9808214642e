"""BoTorch acquisition functions for learning a surrogate everywhere, not for finding an optimum."""

from botorch_galvanic.acquisition.information_gain import ExpectedInformationGain
from botorch_galvanic.acquisition.predictive_sd import PredictiveSD
from botorch_galvanic.acquisition.variance_reduction import VarianceReduction

__all__ = ["ExpectedInformationGain", "PredictiveSD", "VarianceReduction"]
