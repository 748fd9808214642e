"""How a test's mass loss divides between wear and corrosion, and the classes that follow."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion import mass_loss
from botorch_galvanic.tribocorrosion.checks import BadCell, loss_table

REGIMES = ("wear", "wear-corrosion", "corrosion-wear", "corrosion")
REGIME_LIMITS = (0.1, 1.0, 10.0)
WASTAGES = ("low", "medium", "high")
SYNERGIES = ("antagonistic", "additive", "additive-synergistic", "synergistic")
SYNERGY_LIMITS = (0.1, 1.0)
NO_LOSS = "no loss"
# So that 0.07 over 0.7 counts as the 0.1 that it is on paper.
_ROUNDING = 1e-9


def mass_balance(
    wear: ArrayLike | None = None,
    corrosion: ArrayLike | None = None,
    *,
    total: ArrayLike | None = None,
    charge: ArrayLike | None = None,
    equivalent_weight: float | None = None,
    pure_wear: ArrayLike | None = None,
    pure_corrosion: ArrayLike | None = None,
) -> pd.DataFrame:
    """The columns Kw, Kc, Kwc = Kw + Kc and regime, with a row for each test.

    Args:
        wear: Kw, the loss by wear. Or give `total`, of which it is what corrosion leaves.
        corrosion: Kc, the loss by corrosion, in the same unit. Or give `charge`.
        total: Kwc.
        charge: Anodic coulombs, which Faraday's law turns into Kc in grams.
        equivalent_weight: Grams of metal per mole of electrons, for `charge`.
        pure_wear: The loss by wear without corrosion. Adds the column ΔKw.
        pure_corrosion: The loss by corrosion without wear. Adds the column ΔKc.
    """
    if (wear is None) == (total is None) or (corrosion is None) == (charge is None):
        raise ValueError("Give one of wear and total, and one of corrosion and charge.")
    given = loss_table(
        wear=wear,
        corrosion=corrosion,
        total=total,
        charge=charge,
        pure_wear=pure_wear,
        pure_corrosion=pure_corrosion,
    )
    if charge is not None:
        if equivalent_weight is None:
            raise ValueError(
                "Turning charge into mass needs the metal's equivalent weight in g/mol: "
                "give --equivalent-weight (equivalent_weight=)."
            )
        given["corrosion"] = mass_loss(given["charge"], equivalent_weight)
    if total is not None:
        left = given["total"] - given["corrosion"]
        for row in np.flatnonzero(left < -_ROUNDING * given["total"]):
            whole, part = given[["total", "corrosion"]].iloc[row]
            problem = f"{whole:g} is less than the loss by corrosion alone, {part:g}."
            raise BadCell("total", problem, given.index, int(row))
        given["wear"] = left.clip(lower=0)

    balance = pd.DataFrame({"Kw": given["wear"], "Kc": given["corrosion"]})
    balance["Kwc"] = balance["Kw"] + balance["Kc"]
    for part, pure in (("Kw", "pure_wear"), ("Kc", "pure_corrosion")):
        if pure in given:
            balance[f"Δ{part}"] = balance[part] - given[pure]
    return balance.assign(regime=regime(balance["Kw"], balance["Kc"]))


def regime(wear: ArrayLike, corrosion: ArrayLike) -> np.ndarray:
    """The regime by Kc / Kw at 0.1, 1 and 10, each upper bound inclusive; or "no loss"."""
    losses = loss_table(wear=wear, corrosion=corrosion).to_numpy()
    names = np.array(REGIMES)[_limits_passed(losses[:, 1], losses[:, 0], REGIME_LIMITS)]
    return np.where(losses.any(axis=1), names, NO_LOSS)


def wastage(total: ArrayLike, thresholds: Sequence[float]) -> np.ndarray:
    """Low, medium or high, by the total loss against two `thresholds`, upper bounds inclusive."""
    return np.array(WASTAGES)[_limits_passed(total, 1, checked_thresholds(thresholds, "wastage"))]


def synergy(
    extra_wear: ArrayLike, extra_corrosion: ArrayLike, thresholds: Sequence[float] = SYNERGY_LIMITS
) -> np.ndarray:
    """The class by ΔKw / ΔKc against two `thresholds`, or antagonistic where ΔKw + ΔKc < 0."""
    passed = _limits_passed(extra_wear, extra_corrosion, checked_thresholds(thresholds, "synergy"))
    return np.array(SYNERGIES)[np.where(np.add(extra_wear, extra_corrosion) < 0, 0, 1 + passed)]


def checked_thresholds(thresholds: Sequence[float], name: str) -> tuple[float, float]:
    """Two limits in rising order."""
    if np.shape(thresholds) != (2,) or not 0 <= thresholds[0] <= thresholds[1] < np.inf:
        raise ValueError(
            f"The {name} thresholds must be two rising numbers of at least 0, not {thresholds}."
        )
    return float(thresholds[0]), float(thresholds[1])


def _limits_passed(top: ArrayLike, bottom: ArrayLike, limits: Sequence[float]) -> np.ndarray:
    """How many of `limits` the ratio exceeds, without dividing by a zero."""
    return np.sum([np.greater(top, np.multiply(bottom, k * (1 + _ROUNDING))) for k in limits], 0)
