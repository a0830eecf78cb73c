"""`quern nbody`, against NumPy, closed forms and published values."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from systems import BINARY, HEADER, INTEGRATORS, PLANETS, by_scipy, given, numbers, pulls


def leapfrog(bodies, dt, steps, g, softening):
    m, x, v = bodies[:, 0], bodies[:, 1:4].copy(), bodies[:, 4:].copy()

    for _ in range(steps):
        v += dt / 2 * pulls(x, m, g, softening)
        x += dt * v
        v += dt / 2 * pulls(x, m, g, softening)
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
    ("integrator", "dt", "order"),
    [("leapfrog", 0.02, 2), ("yoshida4", 0.05, 4), ("hermite --accuracy 0", 0.025, 4)],
)
def test_an_integrator_shows_its_order(quern, integrator, dt, order):
    expected = by_scipy(given(PLANETS), 5)

    def miss(step):
        quern(f"nbody in.csv --integrator {integrator} --dt {step} --time 5 -o out.csv")
        return np.abs(numbers("out.csv") - expected).max()

    assert np.log2(miss(dt) / miss(dt / 2)) == pytest.approx(order, abs=0.3)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("time", [7.3, -7.3])
def test_each_integrator_chooses_a_sound_step(quern, integrator, time):
    expected = by_scipy(given(PLANETS), time)
    report = quern.json(f"nbody in.csv --integrator {integrator} --time {time} -o out.csv")
    assert "no --dt" in quern.stderr
    assert (report["time"], report["integrator"], report["provider"]) == (
        time,
        integrator,
        "inline",
    )
    assert report["steps"] < 3000
    assert_allclose(numbers("out.csv"), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_force_of_ones_own_acts(quern, integrator):
    def force(t, x, v):
        return -0.02 * v + 0.01 * np.sin(t) * x / np.linalg.norm(x, axis=1)[:, None] + [0, 0, 0.01]

    expected = by_scipy(given(PLANETS), 2, force)
    forces = ["--force", "-0.02*v", "--force", "0.01*sin(t)*x/r", "--force", "[0, 0, 0.01]"]
    quern(f"nbody in.csv --integrator {integrator} --dt 0.01 --time 2 -o out.csv", *forces)
    assert quern.stderr == ""
    assert_allclose(numbers("out.csv"), expected, rtol=0, atol=2e-4)


def test_few_bodies_with_only_an_end_get_the_adaptive_integrator(quern):
    expected = by_scipy(given(PLANETS), 20)
    assert quern.json("nbody in.csv --time 20 -o out.csv")["integrator"] == "radau15"
    assert_allclose(numbers("out.csv"), expected, rtol=0, atol=1e-10)
    assert quern.json("nbody in.csv --time 1 --dt 0.01")["integrator"] == "leapfrog"


@pytest.mark.parametrize(
    ("flags", "operation"),
    [
        ("", "nbody.accelerations"),
        ("--integrator hermite", "nbody.jerks"),
        ("--gravity tree", "nbody.tree_accelerations"),
    ],
)
def test_a_pin_holds_for_few_bodies_too(quern, flags, operation):
    given(PLANETS)
    report = quern.json(f"nbody in.csv --dt 0.01 --steps 2 --provider reference {flags}")
    assert report["provider"] == report["providers"][operation] == "reference"


def test_auto_takes_the_tree_for_many_bodies(quern):
    job = "nbody --softening 0.02 --dt 0.001 --steps 1 --device cpu --plummer"
    assert quern.json(f"{job} 1000")["gravity"] == "direct"
    assert quern.json(f"{job} 30000")["gravity"] == "tree"


def test_the_trees_error_falls_with_the_opening_angle(quern):
    def velocities(flags):
        quern(f"nbody --plummer 3000 --softening 0.01 --dt 0.01 --steps 1 -o out.npy {flags}")
        return np.load("out.npy")[:, 4:]

    exact = velocities("--gravity direct")
    errors = [np.std(velocities(f"--gravity tree --theta {t}") - exact) for t in (1, 0.6, 0.3, 0)]
    assert errors[0] > 3 * errors[1] > 9 * errors[2] > 1e6 * errors[3]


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
    flags = f"--G {unit**-2} --time {2 * np.pi * unit} --integrator leapfrog"
    report = quern.json(f"nbody in.npy -o out.npy {flags}")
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
    assert "A (in.csv:2) and C (in.csv:4) are at one point" in quern.stderr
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
        ("in.csv --steps 1 --integrator rk4", "wisdom-holman"),
        ("in.csv --steps 1 --integrator hermite --gravity tree", "tree"),
        ("in.csv --steps 1 --accuracy 0.1", "follows from --dt"),
        ("in.csv --steps 1 --theta -1", "--theta must be at least 0"),
        ("in.csv --steps 1 --merge", "--encounter-distance"),
        ("in.csv --steps 1 --on-escape remove", "--escape-distance"),
        ("in.csv --steps 1 --units au-day-msun --G 1", "in the units"),
        ("in.csv --steps 1 --units furlong", "furlong"),
        ("in.csv --steps 1 --every 1", "--snapshots"),
        ("in.csv --steps 1 --log in.csv", "both --log and the input"),
        ("in.csv --steps 1 --log a.csv -o ./a.csv", "both --log and --output"),
        ("in.csv --steps 1 --force 2*w", "may use x, v, m, r and t"),
        ("in.csv --steps 1 --force m", "must be 3 x 3"),
        ("in.csv --steps 1 --checkpoint-every 5", "--checkpoint FILE"),
        ("in.csv --steps 1e12 --checkpoint nowhere/c", "nowhere"),
        ("in.csv --steps 1e12 -o out.png", "out.png"),
        ("in.csv --steps 1 --precision f32", "in.csv:4: the coordinate 1e+25"),
    ],
)
def test_a_wrong_call_says_why(quern, flags, expected):
    Path("in.csv").write_text(BINARY + "Far,1,1e25,0,0,0,0,0\n")
    assert expected in quern.error("nbody " + flags)
