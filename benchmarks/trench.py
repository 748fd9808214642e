"""The trench's depth, beside a scikit-fem solve in which the anode's surface recedes.

The joint is an immersed strip with ASSUMED kinetics. The surface moves along its normal at the
local rate of dissolution, and its edge slides down the side of the cathode, which is either sealed
or bare. The rule sees only the flat surface's two rates, from the package's own solver.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.sparse import diags
from scipy.sparse.linalg import spsolve
from scipy.spatial import Delaunay
from skfem import Basis, ElementTriP1, MeshTri
from skfem.models.poisson import laplace

from botorch_galvanic.corrosion import PolarizationCurve, solve_couple, trench_depth

VOLTS = np.linspace(-0.3, 1.0, 1301)


class Joint(NamedTuple):
    """The curves in A/m² over `VOLTS`, the conductivity in S/m, and the lengths in m."""

    anode: np.ndarray
    cathode: np.ndarray
    conductivity: float
    film: float = 0.01
    anode_length: float = 0.01
    cathode_length: float = 0.01


def linear(polarization_length: float, **sizes: float) -> Joint:
    return Joint(VOLTS / polarization_length, (VOLTS - 0.5) / polarization_length, 1.0, **sizes)


def pitting(conductivity: float, plateau: float, **sizes: float) -> Joint:
    """A steep anode, and a cathode that oxygen limits."""
    anode = 0.02 * (10 ** (np.minimum(VOLTS, 0.35) / 0.04) - 1) + 1e-3 * VOLTS
    cathode = 0.002 - 1 / (1 / plateau + 100 * 10 ** ((VOLTS - 0.52) / 0.134)) + 1e-6 * VOLTS
    return Joint(anode, cathode, conductivity, **sizes)


JOINTS = {
    "linear, Lp 100 mm": linear(0.1),
    "linear, Lp 10 mm": linear(0.01),
    "linear, Lp 1 mm": linear(1e-3),
    "linear, Lp 0.1 mm": linear(1e-4),
    "linear, Lp 0.01 mm": linear(1e-5),
    "linear, Lp 0.1 mm, under 1 mm": linear(1e-4, film=1e-3),
    "linear, Lp 1 mm, 50 mm of each": linear(
        1e-3, film=0.05, anode_length=0.05, cathode_length=0.05
    ),
    "pitting, sea water": pitting(5, 0.3, cathode_length=0.05),
    "pitting, fresh water": pitting(0.05, 0.5, cathode_length=0.05),
    "pitting, flowing fresh water": pitting(0.01, 5),
    "pitting, under 0.05 mm": pitting(5, 3, film=5e-5, cathode_length=0.05),
    "pitting, under 1 mm": pitting(0.5, 2, film=1e-3, cathode_length=0.05),
}


def random_joints(seed: int, count: int = 36) -> dict[str, Joint]:
    random, joints = np.random.default_rng(seed), {}

    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    for number in range(count):
        size = between(0.005, 0.04)
        sizes = size * between(0.1, 3), size, size * between(0.5, 6)
        if number % 3 == 0:
            reach = size * between(2e-3, 2)
            curves = VOLTS / reach, (VOLTS - 0.5) / reach / between(1, 10)
            joints[f"linear {number}"] = Joint(*curves, 1.0, *sizes)
        elif number % 3 == 1:
            kinetics = pitting(between(0.01, 3), between(0.2, 5))[:3]
            joints[f"pitting {number}"] = Joint(*kinetics, *sizes)
        else:
            up, down = random.uniform(0.03, 0.12), random.uniform(0.1, 0.2)
            anode = between(0.01, 0.5) * (10 ** (VOLTS.clip(max=5 * up) / up) - 1) + 1e-3 * VOLTS
            cathode = -between(0.003, 0.1) * (10 ** ((0.5 - VOLTS) / down) - 1)
            joints[f"Tafel {number}"] = Joint(anode, cathode, between(0.03, 5), *sizes)
    return joints


def _along(line: np.ndarray, finest: float, growth: float, ends: int = 1) -> np.ndarray:
    """Points on a polyline, finest at its start or at both its ends."""
    arc = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    reach = np.log1p(growth * arc[-1] / ends / finest)
    at = np.expm1(np.linspace(0, reach, max(int(np.ceil(reach / growth)), 2) + 1)) * finest / growth
    at = np.r_[at, arc[-1] - at[-2::-1]] if ends == 2 else at
    return PchipInterpolator(arc, line)(at)


def _mesh(
    joint: Joint, surface: np.ndarray, finest: float, growth: float
) -> tuple[MeshTri, list[np.ndarray]]:
    """The liquid's triangles, and the nodes of the anode, the cathode's side and its top.

    The anode lies at x < 0. Rings of points surround both ends of the cathode's side.
    """
    depth, far = -surface[0, 1], joint.anode_length + joint.cathode_length + joint.film
    top = _along(np.array([(0, 0), (joint.cathode_length, 0)]), finest, growth)
    side = _along(np.array([surface[0], (0, 0)]), finest, growth, ends=2)
    radii = _along(np.array([(0, 0), (far, 0)]), finest, growth)[1:, 0]
    turns = np.exp(2j * np.pi * np.arange(0, 1, growth / 6))
    rings = (radii[:, None] * turns * turns[1] ** (np.arange(len(radii))[:, None] / 2)).ravel()
    free = np.r_[rings[rings.imag > -depth / 2], rings[rings.imag < depth / 2] - 1j * depth]
    free = np.column_stack([free.real, free.imag])
    ends = -joint.anode_length, joint.cathode_length

    def floor(x: np.ndarray) -> np.ndarray:
        return np.where(x < 0, np.interp(-x, -surface[:, 0], surface[:, 1]), 0)

    def spacing(points: np.ndarray) -> np.ndarray:
        return finest + growth * np.minimum(np.hypot(*points.T), np.hypot(*(points - side[0]).T))

    metal = np.vstack([surface, side[1:-1], top])
    room = np.min([free[:, 0] - ends[0], ends[1] - free[:, 0], joint.film - free[:, 1]], axis=0)
    room = np.minimum(room, np.linalg.norm(free[:, None] - metal, axis=2).min(axis=1))
    free = free[(room > 0.6 * spacing(free)) & (free[:, 1] > floor(free[:, 0]))]
    lid = np.column_stack(
        [np.r_[surface[:, 0], top[1:, 0]], np.full(len(surface) + len(top) - 1, joint.film)]
    )
    lid = lid[(np.abs(lid[:, 0]) > growth * joint.film) | (lid[:, 0] == 0)]
    rise = np.linspace(0, 1, 5)[1:-1]
    walls = [(x, y + share * (joint.film - y)) for x, y in (surface[-1], top[-1]) for share in rise]
    points = np.vstack([metal, free, lid, walls])
    triangles = Delaunay(points).simplices
    x, y = points[triangles].mean(axis=1).T
    u, v = np.moveaxis(points[triangles[:, 1:]] - points[triangles[:, :1]], 0, -1)
    is_liquid = (y > floor(x)) & (np.abs(u[0] * v[1] - u[1] * v[0]) > 1e-6 * finest**2)
    number, first = np.arange(len(metal)), len(surface) + len(side) - 2
    nodes = [number[: len(surface)], np.r_[0, number[len(surface) : first + 1]], number[first:]]
    return MeshTri(points.T.copy(), triangles[is_liquid].T.copy()), nodes


def _current_density(
    joint: Joint, surface: np.ndarray, finest: float, growth: float, bare: bool
) -> np.ndarray:
    """At the anode's points, by Newton's method."""
    mesh, (anode, side, top) = _mesh(joint, surface, finest, growth)
    film = joint.conductivity * laplace.assemble(Basis(mesh, ElementTriP1()))
    areas = np.zeros((2, film.shape[0]))
    for metal, nodes in [(0, anode), (1, top), *[(1, side)] * bare]:
        halves = np.hypot(*np.diff(mesh.p[:, nodes])) / 2
        areas[metal, nodes] += np.r_[halves, 0] + np.r_[0, halves]

    def current(field: np.ndarray) -> np.ndarray:
        return sum(a * np.interp(field, VOLTS, c) for a, c in zip(areas, joint[:2], strict=True))

    field = np.full(areas.shape[1], VOLTS[np.argmax(areas.sum(axis=1) @ joint[:2] > 0)])
    for _ in range(200):
        slope = (current(field + 1e-7) - current(field)) / 1e-7
        step = -spsolve((film + diags(slope)).tocsc(), film @ field + current(field))
        field += step * min(1, 0.05 / np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            return np.interp(field[anode], VOLTS, joint.anode)
    raise RuntimeError("The finite-element solve did not converge.")


def dig(joint: Joint, deepest: float, bare: bool = False, growth: float = 0.2) -> np.ndarray:
    """Rows of the time, the depth, the lost cross-section, and what the charge would dissolve.

    A unit of time is that in which 1 A/m² removes 1 m. The surface starts a little below the
    cathode, and moves by the midpoint rule. `growth` sets the mesh and the steps alike.
    """

    def velocity(surface: np.ndarray, finest: float) -> tuple[np.ndarray, float]:
        arc = np.r_[0, np.hypot(*np.diff(surface, axis=0).T).cumsum()]
        dx, dy = np.gradient(surface, arc, axis=0).T
        normal = np.column_stack([-dy, dx]) / np.hypot(dx, dy)[:, None]
        normal[[0, -1]] = (0, -1)
        speed = _current_density(joint, surface, finest, growth, bare).clip(min=0)
        return speed[:, None] * normal, float(np.trapezoid(speed, arc))

    start = deepest / 2000
    surface, rows = np.array([(0, -start), (-joint.anode_length, -start)]), [(0.0, 0.0, 0.0, 0.0)]
    while rows[-1][1] < deepest:
        finest = -surface[0, 1] * growth / 2
        surface = _along(surface, finest, growth)
        first, _ = velocity(surface, finest)
        step = 0.8 * finest / np.abs(first).max()
        middle, current = velocity(surface + step / 2 * first, finest)
        surface = surface + step * middle
        lost, (time, *_, charge) = -surface[:, 1] - start, rows[-1]
        area = float(np.trapezoid(lost, -surface[:, 0]))
        rows.append((time + step, lost.max(), area, charge + step * current))
    return np.array(rows)


def rule(joint: Joint, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The trench's depth by the package's rule, and the depth if the surface stayed flat."""
    flat = solve_couple(*(PolarizationCurve(VOLTS, curve) for curve in joint[:2]), *joint[2:])
    edge, mean = time * flat.anode.current_density[0], time * flat.current / joint.anode_length
    return trench_depth(edge, mean, *joint[3:]), edge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bare", action="store_true", help="the cathode's side reacts too")
    parser.add_argument("--growth", type=float, default=0.2)
    parser.add_argument("--seed", type=int, help="random joints, in place of the named ones")
    options, depths = parser.parse_args(), np.array([1e-4, 5e-4, 2e-3])
    print("At depths of 0.1, 0.5 and 2 mm: the rule's error | the flat junction's | metal / charge")
    joints = JOINTS if options.seed is None else random_joints(options.seed)
    for name, joint in joints.items():
        time, depth, area, charge = dig(joint, depths[-1], options.bare, options.growth).T
        ours, flat = rule(joint, np.interp(depths, depth, time))
        errors = (" ".join(f"{e:+7.0%}" for e in found / depths - 1) for found in (ours, flat))
        print(f"{name:32}", *errors, f"{area[-1] / charge[-1]:.2f}", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
