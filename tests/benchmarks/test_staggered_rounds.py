import pandas as pd

from benchmarks.staggered_rounds import summary


def test_ratios_pair_each_seed_with_its_own_random_campaign():
    index = pd.MultiIndex.from_product([["default", "random"], range(3)], names=["arm", "seed"])
    errors = pd.DataFrame({0: 100.0, 1: [1, 2, 4, 4, 8, 16]}, index=index)
    assert summary(errors)["Round 1 / random"].to_dict() == {"default": 0.25, "random": 1.0}
