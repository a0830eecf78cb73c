"""What `quern nbody` reports on the way: snapshots, invariants, events and the plot."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from systems import BINARY, HEADER, INTEGRATORS, PLANETS, by_scipy, given, numbers, table

# They would meet head-on at the time 1, were it not for their pull.
CLOSING = "name,mass,x,y,z,vx,vy,vz,radius\n"
CLOSING += "small,1e-9,-1,0,0,1,0,0,0.1\nlarge,3e-9,1,0,0,-1,0,0,0.1\nfar,1e-9,0,9,0,0,0,0,0.1\n"


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_records_do_not_change_the_orbits(quern, integrator):
    given(PLANETS)
    job = f"nbody in.csv --integrator {integrator} --dt 0.07 --time 10"
    steps = quern.json(f"{job} -o plain.csv")["steps"]
    records = "--trajectory all.csv --log log.csv --every 0.3 --plot p.svg"
    assert quern.json(f"{job} -o watched.csv {records}")["steps"] == steps
    assert Path("watched.csv").read_bytes() == Path("plain.csv").read_bytes()
    assert_allclose(table("log.csv")["time"], [*np.arange(34) * 0.3, 10], rtol=1e-15)


def test_snapshots_are_the_bodies_at_their_times(quern):
    start = given(PLANETS)
    quern("nbody in.csv --time -0.9 --every 0.3 --snapshots out/s.csv --log log.csv")
    assert_allclose(table("out/s_index.csv")["time"], [0, -0.3, -0.6, -0.9])
    third = np.loadtxt("out/s_000002.csv", delimiter=",", skiprows=1, usecols=range(2, 9))
    assert_allclose(third, by_scipy(start, -0.6), rtol=0, atol=1e-12)
    log = table("log.csv")
    m, x, v = start[:, :1], start[:, 1:4], start[:, 4:]
    assert_allclose(log["kinetic"][0], (m * v * v).sum() / 2)
    assert_allclose(log["px"], (m * v).sum(0)[0], rtol=1e-13)
    assert_allclose(log["lz"], (m * np.cross(x, v)).sum(0)[2], rtol=1e-12)


@pytest.mark.parametrize(
    ("flags", "times"),
    [("--every-steps 4", [0, 0.4, 0.8, 1]), ("--every 0.32", [0, 0.32, 0.64, 0.96, 1])],
)
def test_a_run_by_steps_is_recorded_too(quern, flags, times):
    given(BINARY)
    assert quern.json(f"nbody in.csv --dt 0.1 --steps 10 --log log.csv {flags}")["steps"] == 10
    assert_allclose(table("log.csv")["time"], times)


def test_elements_and_units_go_in_and_out(quern):
    Path("in.csv").write_text("name,mass,a,e,inc\nSun,1,,,\nrock,0,4,0.5,30\n")
    report = quern.json("nbody in.csv --units au-yr-msun --time 2 --elements -o out.csv")
    assert report["G"] == pytest.approx(4 * np.pi**2, rel=1e-4)
    rock = table("out.csv")[1]
    assert_allclose([rock["a"], rock["e"], rock["inc"], rock["M"]], [4, 0.5, 30, 90], rtol=1e-4)


def test_bodies_that_touch_are_reported_stopped_at_or_merged(quern):
    given(CLOSING)
    job = "nbody in.csv --dt 0.35 --time 2.1 -o out.csv"
    [event] = quern.json(job)["events"]
    assert (event["kind"], event["names"]) == ("collision", ["small", "large"])

    report = quern.json(f"{job} --on-encounter stop")
    assert report["time"] == report["stopped_by"]["time"] == pytest.approx(0.9)
    assert_allclose(numbers("out.csv")[:2, 1], [-0.1, 0.1], rtol=1e-5)

    assert "small merges into large" in quern(f"{job} --merge --events events.csv")
    large, far = table("out.csv")
    assert (large["name"], far["name"]) == ("large", "far")
    assert_allclose([large["mass"], large["vx"], large["radius"]], [4e-9, -0.5, 0.002 ** (1 / 3)])
    assert "merger" in table("events.csv")["kind"]
    assert quern.json(f"{job} --merge")["energy_error"] < 1e-6


def test_a_run_that_fails_tells_what_led_there(quern):
    given("name,mass,x,y,z,vx,vy,vz,radius\nA,1,-1,0,0,0,0,0,0.1\nB,1,1,0,0,0,0,0,0.1\n")
    assert "collide" in quern.error("nbody in.csv --time 3 --events e.csv --plot p.svg", status=1)
    assert "--merge" in quern.stderr
    assert list(table("e.csv")["kind"]) == ["collision"]
    assert Path("p.svg").exists()


@pytest.mark.parametrize("dt", np.linspace(0.004, 0.03, 14))
def test_a_comets_unresolved_pericentre_is_warned_of_at_any_step(quern, dt):
    Path("in.csv").write_text("name,mass,a,e,M\nSun,1,,,\ncomet,0,1,0.999,180\n")
    assert quern.json(f"nbody in.csv --time 4 --dt {dt}")["event_counts"]["unresolved"] > 0


def test_a_row_of_units_counts_and_a_name_may_begin_with_a_number(quern):
    units = ",Msun,au,au,au,km/s,km/s,km/s\n"
    Path("in.csv").write_text(f"{HEADER}{units}Sun,1,0,0,0,0,0,0\nEarth,0,1,0,0,0,29.7847,0\n")
    quern("nbody in.csv --units au-yr-msun --time 0.5 -o out.csv")
    assert "vy [km/s]" in Path("out.csv").read_text()
    assert_allclose(numbers("out.csv")[1, [1, 5]], [-1, -29.7847], rtol=1e-4)
    Path("in.csv").write_text("name,mass,a,e,i,om\nSun,1,,,,\n1 Ceres,4.7e-10,2.77,0.08,10.6,80\n")
    assert quern.json("nbody in.csv --time 1")["bodies"] == 2


def test_an_escape_stops_the_run_or_removes_the_body(quern):
    given(BINARY + "fast,0,3,0,0,10,0,0\n")
    job = "nbody in.csv --dt 0.01 --time 5 --escape-distance 13"
    report = quern.json(job)
    assert report["stopped_by"]["names"] == ["fast"]
    assert report["time"] == pytest.approx(1, abs=0.02)
    report = quern.json(f"{job} --on-escape remove")
    assert (report["time"], report["bodies"], report["bodies_initial"]) == (5, 2, 3)


def test_an_encounter_that_the_step_cannot_follow_is_warned_of(quern):
    given(HEADER + "A,1,-1,0.001,0,1,0,0\nB,1,1,-0.001,0,-1,0,0\n")
    quern("nbody in.csv --dt 0.01 --time 2 --quiet")
    assert "A and B come within" in quern.stderr
    quern("nbody in.csv --time 2 --quiet")
    assert quern.stderr == ""


@pytest.mark.parametrize(
    ("job", "word"),
    [("in.csv --time 30", "<b>&"), ("--galaxies 3000 --dt 0.02 --steps 10", "two galaxies")],
)
def test_the_plot_is_a_picture_with_the_users_names_as_text(quern, job, word):
    given(PLANETS.replace("inner", "<b>&"))
    quern(f"nbody {job} --plot p.svg")
    text = " ".join(ElementTree.parse("p.svg").getroot().itertext())
    assert word in text
    assert "energy error" in text.lower()
