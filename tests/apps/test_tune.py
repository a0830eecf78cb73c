"""quern tune, the variants in check and explain, and --profile."""

import json
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def tuner(quern):
    """The command with a cache of its own, on the CPU, with a copy of the outsider's plugin."""
    shutil.copy(quern.outsider, ".")
    quern.environment["QUERN_CACHE_DIR"] = str(Path("cache").absolute())
    quern.environment["QUERN_PLUGIN_PATH"] = str(Path.cwd())
    quern.environment["QUERN_DEVICE"] = "cpu"
    return quern


def chosen_variant(quern, size):
    return quern.json(f"explain stranger.double --shape {size}")["chosen"]["variant"]


def test_a_third_party_operation_is_tuned_for_its_largest_case(tuner):
    assert chosen_variant(tuner, 100) == ""
    (tuning,) = tuner.json("tune stranger")["tunings"]
    assert (tuning["op"], tuning["shapes"], tuning["device"]) == ("stranger.double", ["100"], "cpu")
    assert [timing["variant"] for timing in tuning["timings"]] == ["", "hasty", "brisk"]
    assert tuning["chosen"] == tuning["timings"][2]

    chosen = tuner.json("explain stranger.double --shape 150")["chosen"]
    assert (chosen["variant"], chosen["seconds"]) == ("brisk", tuning["chosen"]["seconds"])
    assert "measured" in chosen["reason"]
    assert chosen_variant(tuner, 1000) == ""
    assert "doubler:hasty" in tuner("explain stranger.double --shape 100 --provider doubler:hasty")

    assert tuner.json("tune dense --forget") == {"forgotten": 0}
    assert tuner.json("tune --forget") == {"forgotten": 1}
    assert chosen_variant(tuner, 100) == ""


def test_timings_end_when_the_plugin_changes_and_can_be_left_aside(tuner):
    assert "doubler:brisk" in tuner("tune stranger.double --shape 1000")
    assert chosen_variant(tuner, 1000) == "brisk"
    tuner.environment["QUERN_UNTUNED"] = "1"
    assert chosen_variant(tuner, 1000) == ""
    del tuner.environment["QUERN_UNTUNED"]
    with Path("outsider.so").open("ab") as plugin:
        plugin.write(b"\0")
    assert chosen_variant(tuner, 1000) == ""


def test_a_wrong_variant_fails_the_command_and_is_not_chosen(tuner):
    (tuning,) = tuner.json("tune stranger.double --shape 7", status=1)["tunings"]
    assert [timing["state"] for timing in tuning["timings"]] == ["timed", "failed", "timed"]
    assert "disagrees with the reference" in tuning["timings"][1]["message"]
    assert chosen_variant(tuner, 7) != "hasty"


def test_processes_may_tune_at_once(tuner):
    sizes = (100, 100, 1000, 4000)
    processes = [tuner.start(f"tune stranger.double --shape {size}") for size in sizes]
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert [chosen_variant(tuner, size) for size in sizes] == ["brisk"] * len(sizes)


def test_the_bundled_providers_are_tuned(tuner):
    (tuning,) = tuner.json("tune dense.matmul --shape 300x300 --precision f32")["tunings"]
    assert tuning["chosen"]["seconds"] <= 1.03 * min(
        timing["seconds"] for timing in tuning["timings"] if timing["state"] == "timed"
    )
    chosen = tuner.json("explain dense.matmul --shape 256x256 --precision f32")["chosen"]
    assert chosen["provider"] == tuning["chosen"]["provider"]


def test_sizes_that_would_take_long_are_left_out(tuner):
    report = tuner.json("tune nbody.accelerations --precision f32 --limit 1e-9")
    assert [each["shapes"][0] for each in report["tunings"]] == ["2048x3"]
    assert [each["shapes"][0] for each in report["left_out"]] == ["4096x3", "8192x3", "16384x3"]
    assert "1 of 4: nbody.accelerations of 2048x3, 2048 in f32 on cpu" in tuner.stderr


def test_tuning_stops_on_an_interrupt_and_keeps_what_it_has_finished(tuner):
    with tuner.start("tune dense.matmul --json") as process:
        while process.poll() is None and not list(Path("cache").glob("tuning/" + "?" * 16)):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()
    assert process.returncode == 128 + signal.SIGINT
    assert json.loads(output)["error"]["kind"] == "cancelled"
    assert tuner.json("tune --forget")["forgotten"] >= 1


def test_tune_refuses_what_it_cannot_do(tuner):
    assert "dense.matmul" in tuner.error("tune denze")
    assert "one operation" in tuner.error("tune dense --shape 8x8")
    assert "do not match" in tuner.error("tune dense.matmul --shape 2x3 2x3")
    assert "--precision" in tuner.error("tune --forget --precision f32")
    assert "nothing to tune" in tuner.error("tune stranger --precision f32", status=3)
    Path("cache/tuning").touch()
    assert "QUERN_CACHE_DIR" in tuner.error("tune stranger")


def test_check_holds_the_variants_to_the_cases(tuner):
    assert tuner.json("check --op stranger")["passed"] == 3 + 3
    report = tuner.json("check --op stranger --all-variants", status=1)
    assert report["passed"] == 3 * 3 - 1
    assert [(each["variant"], each["case"]) for each in report["failures"]] == [("hasty", "seven")]
    assert tuner.json("check --op stranger --provider doubler:brisk")["passed"] == 3


def test_profile_shows_a_summary_and_writes_a_trace(quern):
    np.save("a.npy", np.ones((40, 40)))
    line = "run dense.matmul a.npy a.npy -o x.npy --device cpu --repeat 3"
    report = quern.json(line, "--profile", "t.json", "--quiet")
    row = next(row.split() for row in quern.stderr.splitlines() if "dense.matmul" in row)
    assert row[:5] == ["operation", "dense.matmul", "cpu", report["provider"], "3"]
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    products = [event for event in events if event["name"] == "dense.matmul"]
    assert [event["args"]["detail"] for event in products] == ["40 x 40 f64, 40 x 40 f64"] * 3

    for value, file in (("by-variable", "by-variable"), ("1", "quern-trace.json")):
        quern.environment["QUERN_PROFILE"] = value
        quern(line)
        assert "ACTIVITY" in quern.stderr
        assert len(json.loads(Path(file).read_text())["traceEvents"]) == len(events)
    quern.environment["QUERN_PROFILE"] = "0"
    quern(line)
    assert "ACTIVITY" not in quern.stderr
    assert not Path("0").exists()


def test_profile_takes_no_input_for_its_file(quern):
    np.save("a.npy", np.ones((2, 2)))
    quern("run dense.matmul --profile a.npy a.npy -o x.npy --device cpu")
    assert "ACTIVITY" in quern.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "x.npy"]
    assert np.load("a.npy").sum() == 4
    assert ".json" in quern.error("devices --profile=a.npy")
    assert "missing/t.json" in quern.error("devices --profile missing/t.json")
