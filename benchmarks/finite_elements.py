"""The couple solved in two dimensions with scikit-fem, sharing no code with the package."""

import numpy as np
from scipy.sparse.linalg import spsolve
from skfem import Basis, BilinearForm, ElementQuad2, FacetBasis, LinearForm, MeshQuad
from skfem.models.poisson import laplace

Table = tuple[np.ndarray, np.ndarray]


@BilinearForm
def _surface_slope(u: np.ndarray, v: np.ndarray, w: dict) -> np.ndarray:
    return w["slope"] * u * v


@LinearForm
def _surface_current(v: np.ndarray, w: dict) -> np.ndarray:
    return w["current"] * v


def _graded(length: float, finest: float, growth: float) -> np.ndarray:
    steps = int(np.ceil(np.log1p(length / finest) / np.log(growth)))
    return finest * np.expm1(np.linspace(0, np.log1p(length / finest), steps + 1))


def finite_element_current(
    anode: Table,
    cathode: Table,
    conductivity: float,
    film_thickness: float,
    anode_length: float,
    cathode_length: float,
    *,
    finest: float = 2e-5,
    growth: float = 1.4,
) -> float:
    """The current in A/m, by Newton's method on biquadratic elements graded to the junction."""
    x = np.r_[
        -_graded(anode_length, finest, growth)[:0:-1], _graded(cathode_length, finest, growth)
    ]
    mesh = MeshQuad.init_tensor(x, _graded(film_thickness, finest, growth))
    stiffness = conductivity * laplace.assemble(Basis(mesh, ElementQuad2(), intorder=4))
    metal = FacetBasis(mesh, ElementQuad2(), facets=mesh.facets_satisfying(lambda p: p[1] == 0))
    on_anode = np.asarray(metal.global_coordinates())[0] < 0

    def density(potential: np.ndarray) -> np.ndarray:
        return np.where(on_anode, np.interp(potential, *anode), np.interp(potential, *cathode))

    # Start where the two metals would balance if the film had no resistance.
    trial = np.linspace(anode[0][0], anode[0][-1], 200)
    net = anode_length * np.interp(trial, *anode) + cathode_length * np.interp(trial, *cathode)
    field = np.full(metal.N, trial[np.argmax(net > 0)])
    for _ in range(200):
        potential = np.asarray(metal.interpolate(field))
        current = density(potential)
        slope = np.maximum((density(potential + 1e-6) - current) / 1e-6, 0)
        jacobian = stiffness + _surface_slope.assemble(metal, slope=slope)
        residual = stiffness @ (field - field[0]) + _surface_current.assemble(
            metal, current=current
        )
        step = -spsolve(jacobian, residual, permc_spec="MMD_AT_PLUS_A")
        field += step * min(1, 0.15 / np.abs(step).max())
        if np.abs(step).max() < 1e-5:
            current = density(np.asarray(metal.interpolate(field)))
            return float((current * metal.dx)[on_anode].sum())
    raise RuntimeError("The finite-element solve did not converge.")
