"""The demo's page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import torch

from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS
from botorch_galvanic.design import Evidence, Region, StaggeredPlanner
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.report.accuracy import learning_curve, parity_plot
from botorch_galvanic.report.design import design_plot, heat_map
from botorch_galvanic.report.page import Section, render_page

ENVIRONMENT = ("temperature", "chloride")
GEOMETRY = ("film_thickness", "cathode_length")
LABELS = {
    "temperature": "Temperature (°C)",
    "chloride": "Chloride (mol/L)",
    "film_thickness": "Film thickness (µm)",
    "cathode_length": "Cathode length (mm)",
    "gain": "Information gain",
}


def demo_page(
    runs: pd.DataFrame,
    environments: pd.DataFrame,
    surrogates: Sequence[Surrogate],
    history: pd.DataFrame,
    held_out: pd.DataFrame,
) -> str:
    """`surrogates` and `history` have an entry for the start and for each round."""
    sections = [
        _errors(history, len(held_out)),
        _chosen_points(runs, environments),
        _acquisition_maps(surrogates[0], runs, environments[environments["round_index"] == 1]),
        _parity(surrogates[-1], held_out),
    ]
    notice = (
        "Synthetic data. The currents come from the built-in solver with assumed kinetics for "
        "304 stainless steel on aluminium alloy 7050. Do not size a real joint with them."
    )
    return render_page("Learning a galvanic couple from few scans", sections, notice=notice)


def _errors(history: pd.DataFrame, n_held_out: int) -> Section:
    first, last = history["error"].iloc[[0, -1]]
    table = history.assign(share=(history["error"] / first).map("{:.0%}".format))
    headings = ["Round", "Runs", "Error (mA/m)", "Share of the starting error"]
    text = (
        "A model learns the galvanic current between two metals under a film of brine. It starts "
        f"from {history['runs'].iloc[0]} simulations, or runs, in narrow ranges of temperature, "
        "chloride, film thickness and cathode length, and must learn wider ones. Each round "
        "chooses a few environments (a temperature and a chloride level), which would each need "
        "a lab scan. It then chooses the geometries to simulate in them. The mean absolute error, "
        f"at {n_held_out:,} random points of the wider ranges that the model never saw, went from "
        f"{first:.3g} to {last:.3g} mA/m."
    )
    curve = learning_curve(history, unit="mA/m")
    return Section("Learning curve", [text, table.set_axis(headings, axis=1), curve])


def _chosen_points(runs: pd.DataFrame, environments: pd.DataFrame) -> Section:
    def plot(points: pd.DataFrame, x: str, y: str) -> go.Figure:
        names = points["round_index"].map(lambda index: f"Round {index}" if index else "Start")
        return design_plot(shown(points).assign(name=names), x, y, "name", LOG_INPUTS, LABELS)

    start = runs[runs["round_index"] == 0]
    return Section(
        "Chosen points",
        [
            "The environments of each round. The starting runs, in grey, fill the narrow ranges.",
            plot(pd.concat([start, environments]), *ENVIRONMENT),
            "The geometries that were simulated in them.",
            plot(runs, *GEOMETRY),
        ],
    )


def _acquisition_maps(start: Surrogate, runs: pd.DataFrame, chosen: pd.DataFrame) -> Section:
    bounds, first = start.scaled_inputs(pd.DataFrame(LARGE_BOX)), chosen.iloc[0]
    planner = StaggeredPlanner(Region(bounds), environment=[0, 1])
    objective = planner.objective(Evidence(start.gp_))
    environments, geometries = _grid(ENVIRONMENT, runs.iloc[0]), _grid(GEOMETRY, first)
    with torch.no_grad():
        stage_one, stage_two = planner.environment_scores(objective), planner.run_scores(objective)
        environments["gain"] = stage_one(start.scaled_inputs(environments)[:, None, :2]).numpy()
        geometries["gain"] = stage_two(start.scaled_inputs(geometries)[:, None]).numpy()
    children = runs[runs["environment_id"] == chosen.index[0]]
    return Section(
        "How round 1 was chosen",
        [
            "First the environments. The lighter the map, the more a scan there would teach about "
            "the mean current over all conditions. The dots are the environments that were chosen. "
            "They avoid each other, since close ones would teach the same, so they need not sit "
            "on the peak.",
            heat_map(environments, *ENVIRONMENT, "gain", LOG_INPUTS, LABELS, chosen),
            f"Then the geometries in each environment, here at {first['temperature']:.1f} °C and "
            f"{first['chloride']:.2g} mol/L.",
            heat_map(shown(geometries), *GEOMETRY, "gain", LOG_INPUTS, LABELS, shown(children)),
        ],
    )


def shown(points: pd.DataFrame) -> pd.DataFrame:
    """`points` in the units of `LABELS`."""
    film, cathode = (points[name] for name in GEOMETRY)
    return points.assign(film_thickness=1e6 * film, cathode_length=1e3 * cathode)


def _grid(pair: Sequence[str], others: pd.Series) -> pd.DataFrame:
    axes = [
        (np.geomspace if name in LOG_INPUTS else np.linspace)(*LARGE_BOX[name], 40)
        if name in pair
        else [others[name]]
        for name in LARGE_BOX
    ]
    return pd.MultiIndex.from_product(axes, names=[*LARGE_BOX]).to_frame(index=False)


def _parity(surrogate: Surrogate, held_out: pd.DataFrame) -> Section:
    table = surrogate.predict_table(held_out[[*LARGE_BOX]])
    coverage = held_out["current"].between(table["low"], table["high"]).mean()
    text = (
        "This compares the last model with the solver, at the points that the model never saw. "
        f"Its 95% intervals contain the solver's current at {coverage:.0%} of them."
    )
    plot = parity_plot(held_out["current"], table["predicted"], label="current (mA/m)")
    return Section("A check of the predictions", [text, plot])
