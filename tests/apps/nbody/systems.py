"""Small systems of bodies, and SciPy's orbits for them."""

from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

HEADER = "name,mass,x,y,z,vx,vy,vz\n"
# A circular orbit with the period 2 pi.
BINARY = HEADER + "A,0.5,0.5,0,0,0,0.5,0\nB,0.5,-0.5,0,0,0,-0.5,0\n"
# The star is not first, and the whole drifts.
PLANETS = HEADER + (
    "outer,0.002,0.3,2.2,0.1,-0.55,0.02,0.05\n"
    "star,1,0.2,0,0,0.1,0,0\n"
    "dust,0,-2.9,0,0.3,0.1,-0.55,0\n"
    "inner,0.003,1.2,0,0,0.1,1.1,0.1\n"
)
INTEGRATORS = ["leapfrog", "yoshida4", "hermite", "radau15", "wisdom-holman", "wisdom-holman4"]


def numbers(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 8), ndmin=2)


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8", ndmin=1)


def given(text):
    Path("in.csv").write_text(text)
    return numbers("in.csv")


def pulls(x, m, g=1, softening=0):
    d = x[None] - x[:, None]
    square = (d * d).sum(-1) + softening**2
    np.fill_diagonal(square, np.inf)
    return g * np.einsum("j,ijk,ij->ik", m, d, square**-1.5)


def by_scipy(bodies, time, force=lambda t, x, v: 0):
    def rates(t, y):
        x, v = np.hsplit(y.reshape(-1, 6), 2)
        return np.hstack([v, pulls(x, bodies[:, 0]) + force(t, x, v)]).ravel()

    end = solve_ivp(rates, (0, time), bodies[:, 1:].ravel(), "DOP853", rtol=1e-13, atol=1e-14)
    return np.column_stack([bodies[:, 0], end.y[:, -1].reshape(-1, 6)])
