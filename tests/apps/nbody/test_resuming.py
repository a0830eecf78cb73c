"""Checkpoints of `quern nbody`."""

import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from systems import INTEGRATORS, PLANETS, given, numbers

RECORDS = "--trajectory all.csv --log log.csv"


def contents(*names):
    return [Path(name).read_bytes() for name in names]


@pytest.mark.parametrize(
    "job",
    [
        *(f"in.csv --integrator {integrator}" for integrator in INTEGRATORS),
        "in.csv --force=-0.01*v*t --precision f32",
        "--plummer 300 --softening 0.05 --gravity tree",
        "--plummer 100 --integrator hermite",
        "--plummer 100 --encounter-distance 0.1 --merge",
    ],
)
def test_a_resumed_run_has_the_same_bits(quern, job):
    given(PLANETS)
    job = f"nbody {job} --dt 0.01 -o out.csv {RECORDS} --every-steps 5"
    whole = quern.json(f"{job} --steps 40")
    expected = contents("out.csv", "all.csv", "log.csv")
    quern(f"{job} --steps 15 --checkpoint c")
    resumed = quern.json(f"{job} --steps 40 --resume c")
    assert contents("out.csv", "all.csv", "log.csv") == expected
    for key in ["steps", "time", "energy_initial", "energy_error", "events"]:
        assert resumed[key] == whole[key]


def test_a_checkpoint_needs_nothing_else_and_may_lie_between_steps(quern):
    given(PLANETS)
    flags = "--softening 0.01 --force=-0.01*v"
    quern(f"nbody in.csv {flags} --time 9 -o whole.csv")
    quern(f"nbody in.csv {flags} --time 3.21 --checkpoint c")
    os.remove("in.csv")
    quern("nbody --resume c --time 9 -o out.csv")
    assert contents("out.csv") == contents("whole.csv")


def test_a_resumed_run_keeps_its_provider_unless_another_is_pinned(quern):
    given(PLANETS)
    quern("nbody in.csv --dt 0.01 --steps 3 --provider reference --checkpoint c")
    assert quern.json("nbody --resume c --steps 6")["provider"] == "reference"
    assert quern.json("nbody --resume c --steps 6 --provider portable")["provider"] == "portable"
    assert "within rounding" in quern.stderr


def test_a_requeued_job_does_not_run_past_the_event_that_ended_it(quern):
    given(PLANETS)
    job = "nbody in.csv --time 30 --encounter-distance 1.5 --on-encounter stop"
    first, again = (quern.json(f"{job} --resume-if-present c") for _ in range(2))
    assert first["stopped_by"]
    assert (again["stopped_by"], again["time"]) == (first["stopped_by"], first["time"])
    assert quern.json(f"{job} --resume c")["time"] > first["time"]


def test_another_device_goes_on_within_rounding(quern):
    quern.require_device("opencl")
    given(PLANETS)
    job = "nbody in.csv --dt 0.01 --precision f32"
    quern(f"{job} --steps 40 -o whole.csv --device cpu")
    quern(f"{job} --steps 20 --checkpoint c --device cpu")
    report = quern.json(f"{job} --steps 40 --resume c -o out.csv --device opencl --strict")
    assert report["device"].startswith("opencl")
    assert_allclose(numbers("out.csv"), numbers("whole.csv"), rtol=0, atol=1e-5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_job_is_finished_by_the_same_command(quern, number):
    job = f"nbody --plummer 200 --softening 0.05 --dt 0.001 -o out.npy {RECORDS} --every-steps 70"
    requeued = f"{job} --resume-if-present c --checkpoint-every 100"
    with quern.start(f"{requeued} --steps 1e9 --json") as process:
        while not Path("c").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        output, errors = process.communicate(timeout=60)
    assert not Path("out.npy").exists()
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert "--resume c" in errors
        assert json.loads(output)["error"]["kind"]

    steps = int(np.loadtxt("log.csv", delimiter=",", skiprows=1, ndmin=2)[-1, 1]) + 200
    quern(f"{requeued} --steps {steps}")
    assert "going on from c" in quern.stderr
    resumed = contents("out.npy", "all.csv", "log.csv")
    quern(f"{job} --steps {steps}")
    assert contents("out.npy", "all.csv", "log.csv") == resumed


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--steps 5", "at step 10 already"),
        ("--time -1", "going forwards"),
        ("--steps 20 --dt 0.02", "--dt is 0.02, but was 0.01"),
        ("--steps 20 --integrator yoshida4", "was leapfrog"),
        ("--steps 20 --G 2", "G is 2, but was 1"),
        ("--steps 20 --precision f32", "was f64"),
        ("--steps 20 --force x", "--force"),
        ("--steps 20 --plummer 4", "other bodies"),
    ],
)
def test_a_checkpoint_is_not_taken_for_another_job(quern, flags, expected):
    given(PLANETS)
    quern("nbody in.csv --dt 0.01 --steps 10 --checkpoint c --log log.csv")
    before = contents("c", "log.csv")
    assert expected in quern.error(f"nbody --resume-if-present c --log log.csv {flags}")
    assert contents("c", "log.csv") == before


def test_a_missing_or_damaged_checkpoint_is_an_error(quern):
    given(PLANETS)
    job = "nbody in.csv --dt 0.01 --steps 10"
    assert "run.checkpoint" in quern.error(f"{job} --resume run.checkpoint")
    quern(f"{job} --checkpoint run.checkpoint")
    Path("run.checkpoint").write_bytes(contents("run.checkpoint")[0][:-9])
    assert "run.checkpoint" in quern.error(f"{job} --resume-if-present run.checkpoint")
