"""Batches of runs: MaxPro designs, weighted K-means, refinement, goals and the planner."""

from botorch_galvanic.design.aim import Aim
from botorch_galvanic.design.batch.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.batch.maxpro import maxpro
from botorch_galvanic.design.batch.refinement import refine_batch
from botorch_galvanic.design.belief import Belief, Limit
from botorch_galvanic.design.conditions import Conditions
from botorch_galvanic.design.costs import CostComparison
from botorch_galvanic.design.criteria import CRITERIA as CRITERIA
from botorch_galvanic.design.evidence import Evidence
from botorch_galvanic.design.goals import GOALS as GOALS
from botorch_galvanic.design.goals import Accuracy, Front, Optimum, Target, Threshold
from botorch_galvanic.design.planner import StaggeredPlanner
from botorch_galvanic.design.region import Region

__all__ = [
    "Accuracy",
    "Aim",
    "Belief",
    "Conditions",
    "CostComparison",
    "Evidence",
    "Front",
    "Limit",
    "Optimum",
    "Region",
    "StaggeredPlanner",
    "Target",
    "Threshold",
    "maxpro",
    "refine_batch",
    "weighted_kmeans_batch",
]
