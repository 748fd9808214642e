"""A staggered campaign on the built-in couple, played through the stock Ax `Client`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from ax.generation_strategy.generation_strategy import GenerationStrategy
from rich.console import Console
from scipy.stats import qmc

from botorch_galvanic.ax import (
    attach_tables,
    expand_domain,
    fitted_surrogate,
    read_tables,
    save_client,
    staggered_strategy,
)
from botorch_galvanic.ax.quiet import quiet_ax
from botorch_galvanic.checks import checked_count
from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, SMALL_BOX, assumed_current
from botorch_galvanic.demo.page import ENVIRONMENT, demo_page
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.saving import write_file

Box = Mapping[str, tuple[float, float]]
N_ENVIRONMENTS, N_GEOMETRIES = 4, 10
STARTING_RUNS, HELD_OUT_RUNS = 200, 1000


def run_demo(out: Path, seed: int = 0, rounds: int = 3) -> str:
    """Grow a surrogate from the small box into the large one, and write `out/report.html`.

    Prints the held-out error of each round, and returns a line that says where the files are.
    """
    seed, rounds = checked_count(seed, "seed", least=0), checked_count(rounds, "rounds")
    Path(out).mkdir(parents=True, exist_ok=True)
    console, progress = Console(highlight=False), Console(stderr=True)
    console.print("Stainless steel on an aluminium alloy, simulated with assumed kinetics.")
    strategy = staggered_strategy(ENVIRONMENT, N_ENVIRONMENTS, N_GEOMETRIES, seed)
    surrogates, history = [], []
    with quiet_ax(), progress.status(f"Simulating {STARTING_RUNS} starting runs") as status:
        client, held_out = starting_client(strategy, seed), held_out_runs(seed)
        for round_ in range(rounds + 1):
            if round_:
                status.update(f"Round {round_} of {rounds}")
                play_round(client)
            surrogates.append(fitted_surrogate(client))
            error = mean_error(surrogates[-1], held_out)
            runs = STARTING_RUNS + round_ * N_ENVIRONMENTS * N_GEOMETRIES
            history.append({"round": round_, "runs": runs, "error": error})
            console.print(f"Round {round_}: {runs} runs, held-out error {error:.3f} mA/m")
        status.update("Writing the report")
        page = demo_page(*read_tables(client), surrogates, pd.DataFrame(history), held_out)
        report, campaign = Path(out, "report.html"), Path(out, "campaign.json")
        write_file(report, page)
        save_client(client, campaign)
    return f"Open {report} in a browser. The Ax client is saved as {campaign}."


def starting_client(strategy: GenerationStrategy, seed: int) -> Client:
    """A client with Sobol runs in the small box, and its domain grown to the large one."""
    client = Client()
    client.configure_experiment(
        [
            RangeParameterConfig(
                name, bounds, "float", scaling="log" if name in LOG_INPUTS else None
            )
            for name, bounds in SMALL_BOX.items()
        ],
        name="galvanic_demo",
    )
    client.configure_optimization(objective="-current")
    client.set_generation_strategy(strategy)
    unit = qmc.Sobol(len(SMALL_BOX), rng=seed).random(256)[:STARTING_RUNS]
    attach_tables(client, simulated(in_box(unit, SMALL_BOX)))
    expand_domain(client, LARGE_BOX)
    return client


def play_round(client: Client) -> None:
    """The simulator needs no scans, so each environment is measured as soon as it is proposed."""
    for trial in client.get_next_trials(max_trials=N_ENVIRONMENTS):
        client.complete_trial(trial)
    geometries = client.get_next_trials(max_trials=N_ENVIRONMENTS * N_GEOMETRIES)
    runs = simulated(pd.DataFrame(geometries.values()))
    for trial, current in zip(geometries, runs["current"], strict=True):
        client.complete_trial(trial, raw_data={"current": current})


def held_out_runs(seed: int) -> pd.DataFrame:
    """Random runs in the large box, which no model is shown."""
    unit = np.random.default_rng([seed, 1]).random((HELD_OUT_RUNS, len(LARGE_BOX)))
    return simulated(in_box(unit, LARGE_BOX))


def mean_error(surrogate: Surrogate, runs: pd.DataFrame) -> float:
    return float((surrogate.predict(runs[[*LARGE_BOX]]) - runs["current"]).abs().mean())


def in_box(unit: np.ndarray, box: Box) -> pd.DataFrame:
    """Points of the unit cube, spread evenly over each input's own scale."""
    columns = {
        name: low * (high / low) ** share if name in LOG_INPUTS else low + (high - low) * share
        for (name, (low, high)), share in zip(box.items(), unit.T, strict=True)
    }
    return pd.DataFrame(columns)


def simulated(points: pd.DataFrame) -> pd.DataFrame:
    """`points` with their `current` in mA/m."""
    return points.assign(current=1e3 * assumed_current(*(points[name] for name in LARGE_BOX)))
