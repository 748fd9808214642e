"""Finds the kernels that the data support, and their hyperparameters."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from botorch_galvanic.models.covariance.hyperparameters import Hyperparameters
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.covariance.terms import Known, Noise, Plane, Radial, Slopes, Term
from botorch_galvanic.models.inference.likelihood import Evaluation, maximize
from botorch_galvanic.models.observations import Observations

# Length scale (times √d) and log noise: a smooth exact function, and a rough noisy one.
STARTS = ((0.7, -9.0), (0.15, -3.0))
# Shears are d (d - 1) parameters; they need points to match, and time as d².
MAX_OBLIQUE_INPUTS = 8
# Each stage of the race sees about this many times the points of the one before.
GROWTH = 2.5
# A kernel that trails by this much log likelihood leaves the race.
OUTRUN = 15.0
# A restart that gains less merit than this has only found the same optimum again.
NEW_OPTIMUM = 1.0
# Kernels of two terms join at the last stage of at most this many points.
OBLIQUE_STAGE = 150
# Only the leader goes on to a stage of more points than this.
LARGEST_RACE = 500
# What each hyperparameter in use costs a kernel, in log likelihood.
PENALTY = 0.2
SHARED_ROLES = ("specimen", "tilt", "offset")
# An error with this log share of the outputs' variance is next to nothing. A shared one's prior
# keeps it above that, unless the data rule it out.
SLIGHT = -9.0
# Such a fit is likely to lose to one without groups. It goes on cheaply, in case the error shows.
WATCHING_STEPS = 5
# The log length scale at which the environment's own effect starts, when it is to explain all.
ROUGH = -1.2


def search(
    data: Observations, nus: Sequence[float], *, oblique: bool, shared: bool = True
) -> list[Evaluation]:
    """The kernels that finish a race on growing subsets of `data`, which is in `sample_order`.

    Without `shared`, they have none of the terms that groups call for.
    """
    n, d = data.X.shape
    sizes = [n]
    while sizes[0] > 1.5 * (least := max(80, 12 * d)):
        sizes.insert(0, max(least, round(sizes[0] / GROWTH)))
    joining = max(size for size in sizes if size <= max(OBLIQUE_STAGE, sizes[0]))
    last = max(size for size in sizes if size <= max(LARGEST_RACE, sizes[0]))

    exact, noisy = plain_starts(data, nus[0], shared=shared)
    field: list[Evaluation] = []
    for size in sizes:
        stage = data[:size]
        if field and _shares_little(best := leader(field)):
            field = [maximize(stage, best.at, WATCHING_STEPS)]
        elif field:
            field = _next_stage(stage, field)
            if size == last and (fresh := _restarted(leader(field), noisy, nus)):
                field, joining = field + fresh, max(joining, size)
        else:
            first = maximize(stage, exact)
            second = maximize(stage, noisy, bar=first.value + OUTRUN)
            field = _with_smoother(second if second.value < first.value else first, nus)
        if size == joining:
            field += _rivals(leader(field), oblique=oblique)
    if _shares_little(leader(field)):
        field += search(data, nus, oblique=oblique, shared=False)
    return field


def _next_stage(stage: Observations, field: list[Evaluation]) -> list[Evaluation]:
    """The survivors on more data, and the plain kernel that was outrun, if it may yet win.

    More data can reveal roughness. They can also resolve a polynomial, which looked rough.
    """
    survivors, best = _survivors(field, len(stage)), leader(field)
    fits = [maximize(stage, fit.at) for fit in survivors]
    if len(stage) > LARGEST_RACE or len(best.at.nus) > 1:
        return fits
    ahead, running = leader(fits), [fit.at.nus[0] for fit in survivors]
    outrun = {fit.at.nus[0]: fit.at for fit in field if len(fit.at.nus) == 1}
    for nu, at in outrun.items():
        if nu not in running:
            start = _smoother(ahead.at, nu) if nu == RBF else at
            fits.append(maximize(stage, start, bar=OUTRUN - merit(ahead)))
    return fits


def _restarted(best: Evaluation, start: Hyperparameters, nus: Sequence[float]) -> list[Evaluation]:
    """Plain kernels from the rough `start`, if that leads to a better fit than `best`.

    What a small stage took for noise may be detail, or a weak input, that a larger one resolves.
    No gradient leads there from a fit that has smoothed it away.
    """
    if best.at.noise is None or best.at.noise.share * best.variance < math.exp(SLIGHT):
        return []
    rough = maximize(best.data, start)
    return [] if merit(rough) < merit(best) + NEW_OPTIMUM else _with_smoother(rough, nus)


def _with_smoother(plain: Evaluation, nus: Sequence[float]) -> list[Evaluation]:
    """`plain`, which has the first of `nus`, and a fit that starts from it for each other one."""
    return [plain, *(maximize(plain.data, _smoother(plain.at, nu)) for nu in nus[1:])]


def _rivals(plain: Evaluation, *, oblique: bool) -> list[Evaluation]:
    """Fits with richer kernels, and one in which the function explains how the groups differ.

    A few groups may allow both readings, and Newton's method finds only the nearer one.
    """
    starts = _extended(plain.at, len(plain.data)) if oblique else []
    rivals = [maximize(plain.data, at, 40) for at in starts]
    if plain.at.term("offset"):
        rivals.append(maximize(plain.data, _nearly_exact(leader([plain, *rivals]).at)))
    return rivals


def plain_starts(data: Observations, nu: float, *, shared: bool = True) -> list[Hyperparameters]:
    """One term with a length scale for each input, and the further terms that `data` call for."""
    d = data.X.shape[1]
    terms = [Radial({"log_lengths": np.full(d, math.log(x * d**0.5))}, nu) for x, _ in STARTS]
    return [
        _completed([term], data, noise, shared=shared and data.grouped)
        for term, (_, noise) in zip(terms, STARTS, strict=True)
    ]


def adapted(start: Hyperparameters, data: Observations) -> Hyperparameters:
    """The kernel of `start` with the further terms of `data`, at their values in `start` if any."""
    main = start.main
    terms = _completed(main, data, STARTS[1][1], shared=data.grouped).terms
    further = [start.term(term.role) or term for term in terms[len(main) :]]
    return Hyperparameters((*(main if start.term("offset") else terms[: len(main)]), *further))


def leader(field: Sequence[Evaluation]) -> Evaluation:
    return max(field, key=merit)


def merit(fit: Evaluation) -> float:
    """The evidence, less a price for each parameter in use.

    Laplace's approximation alone lets shears and bends fit chance patterns.
    """
    return fit.evidence - PENALTY * fit.freedom


def _smoother(plain: Hyperparameters, nu: float) -> Hyperparameters:
    """A start for a smoother kernel, which needs shorter length scales for the same function."""
    term = plain.kernel[0]
    lengths = term.parameters["log_lengths"]
    shorter = replace(term, nu=nu).having(log_lengths=np.minimum(lengths, (lengths - 1) / 2))
    others = [
        replace(other, nu=nu)
        if isinstance(other, Radial) and other.role == "environment"
        else other
        for other in plain.terms[1:]
    ]
    return Hyperparameters((shorter, *others))


def _completed(
    kernel: list[Radial], data: Observations, log_noise: float, *, shared: bool
) -> Hyperparameters:
    """`kernel`, and a start for each further term that `data` call for."""
    first, *terms = kernel
    further: list[Term] = _of_groups(data) if shared else []
    if np.isnan(data.noise).any():
        further.append(Noise({"log_noise": np.array([log_noise])}))
    if data.offsets.any() or not np.isnan(data.noise).all():
        further.append(Known({}))
    if any(term.role != "noise" for term in further):
        # Those terms have sizes, or priors, in the output's own units.
        first = first.having(log_share=math.log(first.share))
    if shared and len(data.environment) < first.d:
        first = replace(first, costly=tuple(data.environment), scope=math.log(data.unexplained))
    return Hyperparameters((first, *terms, *further))


def _of_groups(data: Observations) -> list[Term]:
    """The error that a group shares, and the real effects that would otherwise pass for it."""

    def radial(role: str, columns: list[int], log_share: float) -> Radial:
        term = Radial({"log_lengths": np.zeros(len(columns))}, columns=tuple(columns), role=role)
        return term.having(log_share=log_share)

    d = data.X.shape[1]
    geometry = [column for column in range(d) if column not in data.environment]
    # A trend that explains much leaves little for the environment to do.
    scope = math.log(data.unexplained)
    own = radial("environment", data.environment, scope - 1)
    own = replace(own, scope=scope, costly=tuple(own.inputs)).having(bends=np.zeros(own.d))
    return [
        Slopes({"log_shares": np.full(d, scope - 1)}, scope=scope),
        *([own] if geometry and data.environment else []),
        radial("specimen", geometry, -4.0),
        Plane({}, tuple(geometry), role="tilt").having(log_share=-6.0),
        Plane({}, role="offset").having(log_share=-4.0),
    ]


def _shared_share(at: Hyperparameters) -> float:
    return sum(term.share for term in at.terms if term.role in SHARED_ROLES)


def _shares_little(fit: Evaluation) -> bool:
    return 0 < _shared_share(fit.at) < math.exp(SLIGHT)


def _nearly_exact(at: Hyperparameters) -> Hyperparameters:
    """A start where groups share next to no error, and the function may vary as it likes."""

    def changed(term: Term) -> Term:
        if term.role in SHARED_ROLES:
            return term.having(log_share=min(math.log(term.share), SLIGHT))
        if term.role == "environment":
            lengths = np.full(len(term.parameters["log_lengths"]), ROUGH)
            term = term.having(
                log_lengths=lengths, log_share=math.log(_shared_share(at) + term.share)
            )
        return replace(term, costly=()) if isinstance(term, Radial) else term

    return Hyperparameters(tuple(map(changed, at.terms)))


def _extended(plain: Hyperparameters, n: int) -> list[Hyperparameters]:
    """Starts with a smoother term and finer detail upon it, both bent; and one with shears too."""
    term, d = plain.kernel[0], plain.d
    lengths, bent = term.parameters["log_lengths"], term.having(bends=np.zeros(d))
    smooth = bent.having(log_lengths=lengths + 0.5)
    detail = replace(bent, nu=2.5, role="detail")
    detail = detail.having(log_lengths=lengths - 1, log_share=math.log(term.share) - 6)
    firsts = [replace(smooth, nu=RBF)] if n >= 5 * d else []
    if 1 < d <= MAX_OBLIQUE_INPUTS and n >= d * (d + 6):
        firsts.append(smooth.having(shears=np.zeros(d * (d - 1))))
    return [Hyperparameters((first, detail, *plain.terms[1:])) for first in firsts]


def _survivors(field: Sequence[Evaluation], size: int) -> list[Evaluation]:
    """Those that may yet win. More data pay for more parameters."""
    best = leader(field)
    if size > LARGEST_RACE:
        return [best]
    return [
        fit
        for fit in field
        if fit.value <= best.value
        or (len(fit.at.nus) >= len(best.at.nus) and merit(fit) > merit(best) - OUTRUN)
    ]
