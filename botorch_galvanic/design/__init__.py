"""Batches of runs: MaxPro designs, weighted K-means, refinement, and the two-stage planner."""

from botorch_galvanic.design.costs import CostComparison
from botorch_galvanic.design.evidence import Evidence
from botorch_galvanic.design.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.maxpro import maxpro
from botorch_galvanic.design.planner import StaggeredPlanner
from botorch_galvanic.design.refinement import refine_batch
from botorch_galvanic.design.region import Region

__all__ = [
    "CostComparison",
    "Evidence",
    "Region",
    "StaggeredPlanner",
    "maxpro",
    "refine_batch",
    "weighted_kmeans_batch",
]
