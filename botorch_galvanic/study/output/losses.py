"""The metal that an anode loses in service: the mean depth, the mass, and the trench."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.depth import DOUBT, trench_depth
from botorch_galvanic.corrosion.electrolyte.salts import doubt_ends
from botorch_galvanic.io import convert
from botorch_galvanic.study.output.axes import middle
from botorch_galvanic.study.output.mixture import Mixture, widened
from botorch_galvanic.study.output.quantities import MEAN_RATE, require_results
from botorch_galvanic.study.plan.correction import ESTIMATE
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import RATE_UNIT

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

MOST_YEARS = 1000
_THIN_FILM = 1e-6  # m. Where the film is not known, a thin one gives the deeper trench.


class Losses(NamedTuple):
    """For each point, the value and its interval; and the share that lies beyond the runs.

    Depths are in mm. The mass is in g, or for a strip in g per m of joint. Without results of the
    junction rate, the trench is the deepest that the lost metal could make.
    """

    mean: np.ndarray
    trench: np.ndarray
    mass: np.ndarray
    mass_units: list[str]
    beyond: np.ndarray


def require_loss(book: Book, years: float | None) -> None:
    if years is not None and not 0 < years <= MOST_YEARS:
        raise ValueError(f"`years=` must be above 0 and at most {MOST_YEARS}, not {years:g}.")
    if MEAN_RATE not in require_results(book):
        raise ValueError(
            "A loss of metal needs results of the current, in a unit such as mA/m, and the anode's "
            "size and density under [couple] in study.toml."
        )


def losses(
    learner: "Learner", service: Mixture, points: pd.DataFrame, years: ArrayLike, level: float
) -> Losses:
    """After `years`, which may differ from point to point.

    The ends of every hour's interval are summed, since all hours share the model's error.
    """
    settings, solver, known = (
        learner.settings,
        learner.settings.solver,
        require_results(learner.book),
    )
    mixture, life = service.at(points), np.reshape(years, (-1, 1))

    def rates(name: str) -> pd.DataFrame:
        quantity = known[name]
        table = quantity.scaled(quantity.of_parts(learner, mixture, level), mixture.parts)
        table[ESTIMATE] = convert(table[ESTIMATE].to_numpy(), quantity.unit, RATE_UNIT).clip(min=0)
        return table

    hourly = rates(MEAN_RATE)
    rate = hourly["predicted"].to_numpy()
    mean = life * mixture.total(hourly[ESTIMATE].to_numpy())
    edge = np.full_like(mean, np.inf)
    if solver.rate in known:
        edge = life * mixture.total(rates(solver.rate)[ESTIMATE].to_numpy())
    joints = solver.arguments(pd.DataFrame(middle(settings), points.index).assign(**points))
    film = np.full(mean.shape[:2], _THIN_FILM)
    if solver.knows("film_thickness") and len(rate):
        logs = np.log(solver.arguments(mixture.parts)["film_thickness"].to_numpy())
        weighted, whole = np.moveaxis(mixture.total(np.column_stack([rate * logs, rate])), -1, 0)
        film = np.exp(weighted / (whole + 1e-100))
    # A strip's trench and an anode disk's do not depend on the cathode's length or on the gap.
    sizes = joints.reindex(columns=["anode_length", "cathode_length", "gap"], fill_value=1.0)
    trench = np.zeros_like(mean)
    for shape in joints["shape"].unique():
        own = (joints["shape"] == shape).to_numpy()
        flat = edge[:, own] / 1e3, mean[:, own] / 1e3
        anode, cathode, gap = sizes[own].to_numpy().T[..., None]
        trench[:, own] = 1e3 * trench_depth(*flat, film[:, own, None], anode, cathode, gap, shape)
    # The rule for the depth is one more doubt, within what a flat surface would lose.
    ends = [
        (trench[0] * by).clip(mean[0], np.maximum(edge, mean)[0]) for by in doubt_ends(DOUBT, level)
    ]
    grams_per_mm = 1e3 * joints["density"].to_numpy() * solver.anode_area(joints)
    return Losses(
        widened(mean),
        widened(np.concatenate([trench, ends])),
        widened(mean) * grams_per_mm[:, None],
        ["g/m" if shape == "strip" else "g" for shape in joints["shape"]],
        mixture.share(rate, hourly["outside"].to_numpy(dtype=bool)),
    )
