"""The error that a specimen's runs share, and the real effects that would otherwise pass for it."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from botorch_galvanic.models.covariance.planes import Level, Slopes
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.term import Term
from botorch_galvanic.models.observations import Observations


class Environment(Radial):
    """A smooth effect of the inputs that are constant within groups."""

    PRIORS: ClassVar = Radial.PRIORS | {"log_share": (-3.0, 3.0)}
    COSTLY: ClassVar = (0.5, 0.7, 0.0)
    FLOOR: ClassVar = Term.FLOOR


class Offset(Level):
    """A specimen's own level. Its prior keeps it from vanishing, unless the data rule it out."""

    PRIORS: ClassVar = {"log_share": (-4.0, 2.5)}
    PART: ClassVar = "specimen"
    FLOOR: ClassVar = Term.FLOOR


class Tilt(Slopes):
    """A specimen's own slope in each input of the geometry."""

    PRIORS: ClassVar = {"log_share": (-8.0, 7.0)}
    PART: ClassVar = "specimen"


class Specimen(Radial):
    """The rest of a specimen's error, which is smooth in the geometry."""

    PRIORS: ClassVar = {"log_lengths": (-0.35, 0.7), "log_share": (-6.0, 7.0)}
    PART: ClassVar = "specimen"
    FLOOR: ClassVar = Term.FLOOR


def group_terms(data: Observations) -> list[Term]:
    """Their starts. A trend that explains much leaves little for the environment to do."""
    costly = tuple(columns for columns in data.inputs if set(columns) <= set(data.environment))
    geometry = tuple(columns for columns in data.inputs if columns not in costly)
    scope = math.log(data.unexplained)
    slopes = Slopes.at(data.inputs, log_shares=np.full(len(data.inputs), scope - 1))
    terms = [Offset.at(log_share=-4.0), replace(slopes, scope=scope)]
    if geometry:
        terms.append(Specimen.at(geometry, log_lengths=np.zeros(len(geometry)), log_share=-4.0))
        terms.append(Tilt.at(geometry, log_share=-6.0))
    if geometry and costly:
        # From a long start, the offsets would take a quick effect for theirs, and keep it.
        lengths = np.full(len(costly), math.log(0.5))
        own = Environment.at(costly, log_lengths=lengths, log_share=scope - 1)
        terms.append(replace(own.bent(), scope=scope, costly=tuple(own.columns)))
    return terms
