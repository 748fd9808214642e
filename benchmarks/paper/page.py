"""The page that sets the rerun beside the paper, figure by figure."""

from collections.abc import Callable, Mapping

import pandas as pd
import plotly.graph_objects as go

from benchmarks.paper import figures
from benchmarks.paper.data import FULL, Sizes
from benchmarks.paper.experiments import ARMS, Rerun
from botorch_galvanic.report.page import Section, render_page

NOTICE = (
    "Synthetic data. The currents come from the built-in solver with assumed kinetics and ranges, "
    "not from the paper's runs. Compare trends with the paper, not values."
)


def paper_page(
    reruns: Mapping[str, Rerun], tables: Mapping[str, pd.DataFrame], sizes: Sizes
) -> str:
    def rows(draw: Callable[[Rerun], dict[str, go.Figure]]) -> list[go.Figure]:
        return [figures.side_by_side(pool, draw(rerun)) for pool, rerun in reruns.items()]

    def parity(sets: Callable[[Rerun], figures.Predictions]) -> list[go.Figure]:
        return rows(lambda rerun: figures.parity_plots(sets(rerun)))

    def spread(sets: Callable[[Rerun], figures.Predictions]) -> list[go.Figure]:
        return rows(lambda rerun: figures.error_distributions(sets(rerun)))

    inside, beyond, everywhere = _sets("10-fold", "Test"), _sets("Extrapolation"), _sets()
    sections = {
        "Claims": [
            f"Each pool is {sizes.train:,} runs of a Latin hypercube in the small box, and "
            f"{sizes.test} more are its test set. The paper does not give its hypercube's scales. "
            "A linear pool is uniform in every input; a log pool is log-uniform in chloride, film "
            "thickness and cathode length.",
            "Errors are mean absolute ones, in mA/m. A pair of figures is for predictive SD, then "
            "information gain. Both use the paper's model: a linear-scale GP fused with networks.",
            *(
                part.drop(columns="Study")
                for _, part in tables["claims"].groupby("Study", sort=False)
            ),
        ],
        "Fig. 2: learning curves": [
            f"The GP's error as runs are added, one at a time, to the same {sizes.start} MaxPro "
            "runs. The paper shows the 10-fold error alone. That is taken on the chosen runs, so "
            "each line has its own yardstick; the test set is the same for all.",
            *rows(figures.learning_curves),
        ],
        "Fig. 3: accuracy": [
            f"As in the paper, predictive SD keeps its first {sizes.kept_by_sd} runs and "
            f"information gain its first {sizes.kept_by_gain}. Our default keeps "
            f"{sizes.kept_by_sd}.",
            *parity(inside),
            *spread(inside),
        ],
        "Table 2": ["The same models' mean absolute errors, in mA/m.", tables["table2"]],
        "Fig. 4: the extrapolation set": [
            f"{sizes.extrapolation:,} runs at 25 °C and 0.6 M, and at 35 °C and 1, 3 and 5.3 M. "
            "Their geometries are log-uniform in the large box, so the tails leave the pool's.",
            *rows(figures.input_densities),
        ],
        "Fig. 5: extrapolation": [
            "The models of Fig. 3, on the extrapolation set.",
            *parity(beyond),
            *spread(everywhere),
        ],
        "Fig. 7: the round's runs": [
            "The domain grows to the large box, and the Ax strategy picks 4 environments and 10 "
            "geometries in each. The paper's method works on linear scales, so on these log axes "
            "its geometries crowd at the thick films. Grey is a sample of the extrapolation set.",
            *rows(figures.chosen_points),
        ],
        "Fig. 8: after the round": [
            "The extrapolation set, before and after those 40 runs.",
            *parity(_around_the_round),
            *spread(_around_the_round),
        ],
        "Table 4": [
            "Mean absolute errors on the extrapolation set, in mA/m. The random round is a control "
            "that the paper lacks: information gain's model and runs, plus 4 x 10 runs drawn "
            "log-uniformly from the large box.",
            tables["table4"],
        ],
    }
    toy = "" if sizes == FULL else " This is a quick run at toy sizes: its verdicts mean nothing."
    return render_page(
        "Venkatraman et al. (2024), rerun on the built-in simulator",
        [Section(title, blocks) for title, blocks in sections.items()],
        notice=NOTICE + toy,
    )


def _sets(*names: str) -> Callable[[Rerun], figures.Predictions]:
    """Takes each model's predictions on the named sets, or on all three."""
    fields = {"10-fold": "validation", "Test": "test", "Extrapolation": "extrapolation"}
    return lambda rerun: {
        arm: {name: getattr(model, fields[name]) for name in names or fields}
        for arm, model in rerun.trained.items()
    }


def _around_the_round(rerun: Rerun) -> figures.Predictions:
    return {
        arm: {
            "Before the round": rerun.trained[arm].extrapolation,
            "After the round": rerun.rounds[arm].extrapolation,
        }
        for arm in ARMS
    }
