"""`quern nbody` on published problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from systems import HEADER, given, numbers, table

OUTER_PLANETS = "nbody --G 2.95912208286e-4 --time 4332590 --log log.csv"


@pytest.mark.parametrize(
    ("name", "g", "energy", "tolerance"),
    [
        ("input1k", 1, -0.25, 1e-9),
        ("benchmarks_game_5body.csv", 1, -0.169075164, 5e-10),
        ("outer_solar_system_hairer.csv", 2.95912208286e-4, -3.215453183208e-8, 5e-21),
        ("pythagorean_burrau.csv", 1, -769 / 60, 1e-14),
    ],
)
def test_published_energies(quern, outside_data, name, g, energy, tolerance):
    report = quern.json(f"nbody --steps 0 --G {g}", outside_data / "nbody" / name)
    assert abs(report["energy_initial"] - energy) <= tolerance


@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [("--integrator radau15", 1e-14), ("--integrator wisdom-holman --dt 53", 1e-6)],
)
def test_the_outer_planets_keep_their_energy(quern, outside_data, flags, tolerance):
    quern(f"{OUTER_PLANETS} {flags}", outside_data / "nbody/outer_solar_system_hairer.csv")
    assert quern.stderr.count("warning") == 0
    log = table("log.csv")
    assert len(log) > 100
    assert np.abs(log["total"] / -3.215453183208e-8 - 1).max() < max(tolerance, 2e-13)
    assert np.abs(log["total"] / log["total"][0] - 1).max() < tolerance


@pytest.mark.parametrize(
    "flags",
    [
        "--dt 1e-4",
        "--integrator yoshida4 --dt 2e-3",
        "--integrator hermite --accuracy 1e-4",
        "--integrator radau15",
    ],
)
def test_the_figure_eight_closes(quern, outside_data, flags):
    source = outside_data / "nbody/figure_eight.csv"
    quern(f"nbody --time 6.32591398 -o out.csv {flags}", source)
    assert_allclose(numbers("out.csv"), numbers(source), rtol=0, atol=1e-6)


def test_the_pythagorean_problem_ends_as_published(quern, outside_data):
    quern("nbody --time 70 -o out.csv", outside_data / "nbody/pythagorean_burrau.csv")
    lightest, middle, heaviest = numbers("out.csv")
    assert_allclose(lightest[1:3], [7, 20], atol=0.5)
    apart, speed = (np.linalg.norm((middle - heaviest)[k : k + 3]) for k in (1, 4))
    assert speed**2 / 2 < 9 / apart


@pytest.mark.parametrize("integrator", ["radau15", "wisdom-holman"])
@pytest.mark.parametrize("e", [0.99, 0.9999])
def test_a_very_eccentric_orbit_closes(quern, integrator, e):
    speed = ((1 - e) / (1 + e)) ** 0.5
    start = given(f"{HEADER}star,1,0,0,0,0,0,0\ncomet,0,{1 + e},0,0,0,{speed},0\n")
    quern(f"nbody in.csv --integrator {integrator} --dt 0.3 --time {20 * np.pi} -o out.csv")
    assert_allclose(numbers("out.csv"), start, rtol=0, atol=1e-8)


def test_nbabels_sphere_stays_in_equilibrium(quern, outside_data):
    def radii(path):
        return np.quantile(np.linalg.norm(np.load(path)[:, 1:4], axis=1), [0.25, 0.5, 0.75])

    flags = "--softening 0.02 --dt 0.005 --time 5 --snapshots s.npy --every 5 --log log.csv"
    quern(f"nbody {flags}", outside_data / "nbody/input1k")
    assert_allclose(radii("s_000001.npy"), radii("s_000000.npy"), rtol=0.12)
    log = table("log.csv")
    assert_allclose(-log["kinetic"] / log["potential"], 0.5, atol=0.03)
