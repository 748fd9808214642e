"""BoTorch models: the GP fit, the staggered model, the neural ensemble and their fusion."""

from botorch_galvanic.models.ensemble import NeuralEnsemble
from botorch_galvanic.models.fusion import FusedModel
from botorch_galvanic.models.gp import FittedGP, fit_gp
from botorch_galvanic.models.staggered import StaggeredModel

__all__ = ["FittedGP", "FusedModel", "NeuralEnsemble", "StaggeredModel", "fit_gp"]
