"""Checkpoints of `quern lbm`."""

import json
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

WAKE = "lbm cylinder --size 110x21 --set output.every=0.5 --set output.average_from=0.3"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("flags", ["", "--set method.storage=f16", "--size 56x11x5"])
def test_a_resumed_run_leaves_the_same_files(quern, flags):
    job = f"{WAKE.replace('--size 110x21', '') if '--size' in flags else WAKE} {flags}"
    whole = quern.json(f"{job} --steps 400 -o whole")
    quern(f"{job} --steps 157 --checkpoint c -o parts")
    resumed = quern.json(f"{job} --steps 400 --resume c -o parts --threads 1")
    assert contents("parts") == contents("whole")
    assert {"fields.pvd", "forces_cylinder.csv", "mean_velocity.npy"} <= set(contents("whole"))
    for key in ["steps", "time", "bodies", "probes"]:
        assert resumed[key] == whole[key]


def test_a_resumed_run_settles_at_the_same_step_and_then_takes_no_more(quern):
    job = "lbm cavity --size 24x24"
    whole = quern.json(job)
    quern(f"{job} --steps {whole['steps'] // 2 + 1} --checkpoint c")
    for _ in range(2):
        resumed = quern.json(f"{job} --resume-if-present c")
        assert (resumed["steps"], resumed["converged"]) == (whole["steps"], True)
    assert resumed["mlups"] == 0


@pytest.mark.parametrize("other", ["--device opencl --strict", "--provider reference"])
def test_another_device_or_provider_goes_on_within_rounding(quern, other):
    if "opencl" in other:
        quern.require_device("opencl")
    job = "lbm cylinder --size 110x21"
    whole = quern.json(f"{job} --steps 600 -o whole --device cpu")
    quern(f"{job} --steps 301 --checkpoint c --device cpu")
    report = quern.json(f"{job} --steps 600 --resume c -o parts {other}")
    assert (report["device"], report["provider"]) != (whole["device"], whole["provider"])
    assert_allclose(np.load("parts/velocity.npy"), np.load("whole/velocity.npy"), atol=2e-5)
    assert report["drag_coefficient"] == pytest.approx(whole["drag_coefficient"], rel=1e-4)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_job_is_finished_by_the_same_command(quern, number):
    job = "lbm cylinder --size 110x21 --set output.every=20"
    requeued = f"{job} -o parts --resume-if-present c --checkpoint-every 500"
    with quern.start(f"{requeued} --steps 1e9 --json") as process:
        while not Path("c").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(number)
        output, errors = process.communicate(timeout=60)
    assert not Path("parts/velocity.npy").exists()
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert "--resume c" in errors
        assert json.loads(output)["error"]["kind"]

    logged = Path("parts/forces_cylinder.csv").read_text().splitlines()
    steps = int(logged[-2].split(",")[0]) + 1000
    quern(f"{requeued} --steps {steps}")
    assert "going on from c" in quern.stderr
    quern(f"{job} -o whole --steps {steps}")
    assert contents("parts") == contents("whole")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--size 110x21 --steps 5", "at step 100 already"),
        ("--size 112x21 --steps 200", "cells"),
        ("--size 110x21 --steps 200 --reynolds 25", "viscosity"),
        ("--size 110x21 --steps 200 --set body.cylinder.position=[0.3,0.2]", "bod"),
    ],
)
def test_a_checkpoint_is_not_taken_for_another_flow(quern, flags, expected):
    quern("lbm cylinder --size 110x21 --steps 100 --resume-if-present c -o out")
    before = contents("out"), Path("c").read_bytes()
    assert expected in quern.error(f"lbm cylinder --resume-if-present c -o out {flags}")
    assert (contents("out"), Path("c").read_bytes()) == before


def test_a_checkpoint_of_bodies_is_refused(quern):
    quern("nbody --plummer 3 --steps 1 --checkpoint c")
    assert "not of lbm" in quern.error("lbm cavity --resume c")
