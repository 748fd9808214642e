"""A table of candidates as a campaign: the third front, beside Ax and a study's folder."""

from botorch_galvanic.campaign.pools.learner import PoolLearner
from botorch_galvanic.campaign.pools.loop import PoolResult, learn_pool

__all__ = ["PoolLearner", "PoolResult", "learn_pool"]
