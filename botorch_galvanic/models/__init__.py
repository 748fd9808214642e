"""BoTorch models: the GP fit, the staggered model, the neural ensemble and their fusion."""

from botorch_galvanic.models.interop.gp import FittedGP, fit_gp
from botorch_galvanic.models.neural.ensemble import NeuralEnsemble
from botorch_galvanic.models.neural.fusion import FusedModel
from botorch_galvanic.models.posterior.staggered import StaggeredModel

__all__ = ["FittedGP", "FusedModel", "NeuralEnsemble", "StaggeredModel", "fit_gp"]
