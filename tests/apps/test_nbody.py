"""`quern nbody`, against NumPy, closed forms and published values."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HEADER = "name,mass,x,y,z,vx,vy,vz\n"
# A circular orbit with the period 2 pi.
BINARY = HEADER + "A,0.5,0.5,0,0,0,0.5,0\nB,0.5,-0.5,0,0,0,-0.5,0\n"


def numbers(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 8))


def leapfrog(bodies, dt, steps, g, softening):
    m, x, v = bodies[:, 0], bodies[:, 1:4].copy(), bodies[:, 4:].copy()

    def acceleration():
        d = x[None] - x[:, None]
        return g * np.einsum("j,ijk,ij->ik", m, d, ((d * d).sum(-1) + softening**2) ** -1.5)

    for _ in range(steps):
        v += dt / 2 * acceleration()
        x += dt * v
        v += dt / 2 * acceleration()
    return np.column_stack([m, x, v])


@pytest.mark.parametrize(("device", "dtype"), [("cpu", "f8"), ("cpu", "f4"), ("opencl", "f4")])
def test_the_orbits_are_numpys(quern, device, dtype):
    quern.require_device(device)
    start = np.random.default_rng(1).uniform(0, 1, (50, 7)).astype(dtype)
    np.save("in.npy", start)
    flags = f"--G 0.3 --softening 0.2 --dt 0.001 --steps 20 --repeat 2 --device {device}"
    report = quern.json(f"nbody in.npy -o out.npy {flags}")
    end = np.load("out.npy")
    assert end.dtype == dtype
    expected = leapfrog(start.astype(float), 0.001, 20, 0.3, 0.2)
    assert_allclose(end, expected, rtol=0, atol=100 * np.finfo(dtype).eps)
    assert (report["bodies"], report["steps"], report["time"]) == (50, 20, 0.02)
    assert report["device"].startswith(device)
    assert report["interactions_per_second"] * report["seconds"] == pytest.approx(50**2 * 21)
    change = abs(report["energy_final"] / report["energy_initial"] - 1)
    assert report["energy_error"] == pytest.approx(change)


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


def test_the_figure_eight_closes(quern, outside_data):
    source = outside_data / "nbody/figure_eight.csv"
    quern("nbody --dt 1e-4 --time 6.32591398 -o out.csv", source)
    assert_allclose(numbers("out.csv"), numbers(source), rtol=0, atol=1e-6)


def test_time_ends_exactly_and_runs_backwards(quern):
    Path("in.csv").write_text(BINARY)
    assert quern.json("nbody in.csv --dt 0.01 --time 0.07")["steps"] == 7
    report = quern.json("nbody in.csv --dt 0.03 --time 1 -o later.csv")
    assert (report["steps"], report["time"], report["dt"]) == (34, 1, 1 / 34)
    assert Path("later.csv").read_text().startswith(HEADER + "A,0.5,0.27")
    quern("nbody later.csv --dt 0.03 --time -1 -o back.csv")
    assert_allclose(numbers("back.csv"), numbers("in.csv"), atol=1e-14)
    assert quern.json("nbody in.csv --dt -.5e-2 --steps 2")["time"] == -0.01


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_the_chosen_time_step_suits_any_units(quern, unit):
    Path("in.csv").write_text(BINARY)
    start = numbers("in.csv")
    start[:, 4:] /= unit
    np.save("in.npy", start)
    report = quern.json(f"nbody in.npy --G {unit**-2} --time {2 * np.pi * unit} -o out.npy")
    assert "no --dt" in quern.stderr
    assert report["steps"] < 2000
    assert_allclose(np.load("out.npy")[:, 1:4], start[:, 1:4], atol=1e-3)


def test_a_plummer_sphere_follows_its_seed(quern):
    for name, seed in [("a", 7), ("b", 7), ("c", 8)]:
        report = quern.json(f"nbody --plummer 2000 --seed {seed} --steps 0 -o {name}.npy")
        assert report["energy_initial"] == pytest.approx(-0.25, abs=0.03)
    assert_array_equal(np.load("a.npy"), np.load("b.npy"))
    assert not np.array_equal(np.load("a.npy"), np.load("c.npy"))


@pytest.mark.parametrize("rows", ["A,1,0,0,0,0,0,0", "A,1,0.5,0,0,0,1,0\nB,1,-0.5,0,0,0,-1,0"])
def test_the_energy_error_is_finite_at_zero_energy(quern, rows):
    Path("in.csv").write_text(HEADER + rows)
    report = quern.json("nbody in.csv --time 1")
    assert abs(report["energy_initial"]) < 1e-15
    assert report["energy_error"] < 1e-4


def test_doubtful_runs_are_warned_of(quern):
    Path("in.csv").write_text(BINARY + "C,1,0.5,0,0,0,0,0\n")
    quern("nbody in.csv --dt 0.1 --steps 5 --quiet")
    assert "(in.csv:2) and 3 (in.csv:4) are at one point" in quern.stderr
    assert "smaller --dt" in quern.stderr
    quern("nbody in.csv --dt 0.001 --steps 5 --softening 0.5")
    assert quern.stderr == ""


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("in.csv --dt 0.1", "--steps N or --time T"),
        ("in.csv --steps 1 --time 1", "not both"),
        ("--steps 1", "--plummer"),
        ("in.csv --plummer 3 --steps 1", "--plummer"),
        ("in.csv --steps -1", "at least 0"),
        ("in.csv --steps 1 --dt 0", "--dt"),
        ("in.csv --steps 1 --dt nan", "finite"),
        ("in.csv --steps 1 --dt 0,1", "decimal point"),
        ("in.csv --time 1 --dt -0.1", "never reaches"),
        ("in.csv --time 1 --dt 1e-300", "too many"),
        ("in.csv --steps 1 --softening -1", "softening"),
        ("in.csv --steps 1 --integrator hermite", "leapfrog"),
        ("in.csv --steps 1 --gravity tree", "auto or direct"),
        ("in.csv --steps 1e12 -o out.png", "out.png"),
        ("in.csv --steps 1 --precision f32", "in.csv:4: the coordinate 1e+25"),
    ],
)
def test_a_wrong_call_says_why(quern, flags, expected):
    Path("in.csv").write_text(BINARY + "Far,1,1e25,0,0,0,0,0\n")
    assert expected in quern.error("nbody " + flags)
