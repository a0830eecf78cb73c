"""`quern check` and `quern bench` on plugins that are right, and on ones that are subtly wrong."""

import os
import shlex
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from built import BUILD

PROVIDER = BUILD / "tests/wrong/wrong-provider.so"
PARTS = BUILD / "tests/wrong/wrong-parts.so"
IS_FULL = bool(os.environ.get("QUERN_TEST_FULL"))


def check(quern, plugin, fault, *more, status=1):
    quern.environment["FAULT"] = fault
    return quern.json("check", plugin, *more, status=status)


@pytest.mark.parametrize("plugin", [PROVIDER, PARTS], ids=["provider", "parts"])
def test_a_right_plugin_passes(quern, plugin):
    report = check(quern, plugin, "", "--seed", "3", status=0)
    assert report["passed"] > 100
    assert report["failures"] == []


@pytest.mark.parametrize(
    "name",
    [
        "openblas",
        "highway",
        "eigen",
        "eigen-dense",
        "small-dense",
        "portable-lbm",
        "portable-nbody",
        "portable-nbody-tree",
        "opencl",
    ],
)
def test_the_bundled_plugins_raise_no_false_alarm(quern, name):
    if name != "openblas" and not IS_FULL:
        pytest.skip("it takes long; scripts/test --full runs this")
    plugins = {each["name"]: each for each in quern.json("plugins")["plugins"]}
    if plugins.get(name, {}).get("state") != "ready":
        pytest.skip(f"the plugin {name} is not ready here")
    only = [] if IS_FULL else ["--op", "dense.matmul"]
    assert quern.json("check --dtype f32", plugins[name]["path"], *only)["passed"] > 0


# A fault, the case that shows it, and what is said. With QUERN_TEST_FULL, all cases run.
FAULTS = [
    (PROVIDER, "last-row", "odd sizes", "X[66, 0] is"),
    (PROVIDER, "write-past-end", "small", "output X, 1 element(s) past its end"),
    (PROVIDER, "write-before-input", "small", "input B, 1 element(s) before its start"),
    (PROVIDER, "changed-input", "small", "changed its input A, at element 34 of 35"),
    (PROVIDER, "read-past-end", "small", "reads or writes past an end"),
    (PROVIDER, "unwritten", "k = 0", "left 12 of the 12 elements"),
    (PROVIDER, "strides", "small, B padded", "disagrees"),
    (PROVIDER, "large", "small, as 1031x3 3x4", "X[999, 0] is"),
    (PROVIDER, "nan-swallowed", "small, infinity in A", "is 0 instead of"),
    (PROVIDER, "heap-leak", "small", "of heap memory in each run"),
    (PROVIDER, "plan-leak", "small", "of heap memory with each plan"),
    (PROVIDER, "pool-leak", "small", "pooled memory in each run"),
    (PROVIDER, "pool-kept", "small", "must go back with the plan"),
    (PROVIDER, "file-leak", "small", "open file(s) in each run"),
    (PROVIDER, "shared-scratch", "concurrent calls", "several threads"),
    (PROVIDER, "one-plan", "several plans", ""),
    (PROVIDER, "exit-on-empty", "no rows", "ended the process with status 0"),
    (PROVIDER, "print-on-empty", "no rows", 'printed "no rows'),
    (PROVIDER, "rounding", "small", "floating-point mode"),
    (PROVIDER, "signal-handler", "small", "handler of signal 8"),
    (PROVIDER, "no-reason", "batch", "gave no reason"),
    (PROVIDER, "global-host", "two runtimes", "host of another runtime"),
    (PROVIDER, "global-state", "two runtimes", "after a second runtime had destroyed it"),
    (PROVIDER, "start-leak", "starting again and again", "each time it is started"),
    (PROVIDER, "crash-at-start", "loading", "signal 6"),
    (PROVIDER, "crash-at-exit", "shutting down", "signal 6"),
    (PROVIDER, "struct-size", "loading", "sizeof(quern_provider)"),
    (PROVIDER, "misspelt-offer", "offers", "dense.matmull"),
    (PROVIDER.with_name("wrong-exports.so"), "", "exports", "stray_function"),
    (PARTS, "no-cases", "listing the cases", "lists no case"),
    (PARTS, "right-once", "ten, as 16", "in a second run of the plan"),
    (PARTS, "reference-unwritten", "ten", "unwritten"),
    (PARTS, "reference-wanders", "ten", "different results"),
    (PARTS, "reference-strides", "ten, x scattered", "disagrees"),
    (PARTS, "nan-dropped", "ten, NaN in x", "is 0 instead of nan"),
    (PARTS, "16-bit-count", "ten, as 65536", "unwritten"),
    (PARTS, "upload-offset", "memory", "after an upload of"),
    (PARTS, "copies-words", "copies", "after a copy of"),
    (PARTS, "never-frees", "freeing", "heap memory with each buffer"),
]


@pytest.mark.parametrize(("plugin", "fault", "case", "said"), FAULTS, ids=[f[1] for f in FAULTS])
def test_a_fault_is_named(quern, plugin, fault, case, said):
    report = check(quern, plugin, fault, *([] if IS_FULL else ["--case", case]))
    assert any(each["case"] == case and said in each["message"] for each in report["failures"])


def test_a_crash_is_one_failure_and_its_replay_repeats_it(quern):
    plugin = shutil.copy(PROVIDER, "it's wröng.so")
    report = check(quern, plugin, "crash-on-empty", "--depth", "listed", "--seed", "7")
    sound = check(quern, plugin, "", "--depth", "listed", status=0)
    (failure,) = report["failures"]
    assert report["passed"] == sound["passed"] - 1
    assert [failure[key] for key in ("provider", "device", "case", "signal")] == [
        *("wrong", "cpu", "no rows", signal.SIGSEGV)
    ]
    quern.environment["FAULT"] = "crash-on-empty"
    words = shlex.split(failure["replay"])[1:]
    again = quern.json("", *words, status=1)
    assert (again["passed"], again["seed"], again["failures"]) == (0, 7, [failure])
    assert f"replay: {failure['replay']}\n" in quern("", *words, status=1)


def test_a_hang_is_one_failure(quern):
    report = check(quern, PROVIDER, "hang-on-empty", "--case", "no rows", "--timeout", "2")
    assert [each["message"] for each in report["failures"]] == ["it hung for 2 s"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_the_command(quern, stop):
    def is_running(child):
        try:
            return ") Z " not in Path(f"/proc/{child}/stat").read_text()
        except OSError:
            return False

    quern.environment["FAULT"] = "hang-on-empty"
    with quern.start("check --case", "no rows", PROVIDER) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        if not children.exists():
            process.kill()
            pytest.skip("this kernel does not list a process's children")
        time.sleep(1)
        (child,) = children.read_text().split()
        process.send_signal(stop)
        assert process.wait(timeout=10) in (128 + stop, -stop)
    deadline = time.monotonic() + 5
    while is_running(child) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_running(child)


def test_to_decline_every_case_is_no_pass(quern):
    (failure,) = check(quern, PROVIDER, "only-123")["failures"]
    assert "declined every case" in failure["message"]
    assert check(quern, PROVIDER, "only-123", "--shape", "123x4", "4x9", status=0)["failed"] == 0
    assert check(quern, PROVIDER, "only-tiles", status=0)["failed"] == 0
    assert "no case or rule" in quern.error("check --case nothing", PROVIDER)


@pytest.mark.parametrize(
    ("fault", "job", "cases"),
    [
        ("strides", "--shape 123x4 4x9", ["B padded", "column-major"]),
        ("strides", "--input a.npy b.npy", ["B padded", "a stride of 0 in B"]),
        ("nan-swallowed", "--input a.npy b.npy", ["infinity in A"]),
        ("ignores-settings", "--shape 123x123", ["transpose_a = true", "like alpha"]),
        ("ignores-settings", "--shape 123x4 4x9", ["like whole lines"]),
    ],
)
def test_a_given_job_is_varied_in_all_but_its_shapes(quern, fault, job, cases):
    np.save("a.npy", np.random.default_rng(1).random((123, 4)))
    np.save("b.npy", np.random.default_rng(2).random((4, 9)))
    report = check(quern, PROVIDER, f"only-123 {fault}", *job.split())
    failures = {each["case"]: each for each in report["failures"]}
    assert "the given job" not in failures
    assert {f"the given job, {case}" for case in cases} <= set(failures)
    failure = failures[f"the given job, {cases[0]}"]
    assert quern.json("", *shlex.split(failure["replay"])[1:], status=1)["failures"] == [failure]


@pytest.mark.parametrize(
    ("fault", "job", "case"),
    [
        ("strides", "--shape 123x1500 1500x1000", "the given job, B padded"),
        ("shared-scratch", "--shape 123x40 40x2000", "concurrent calls"),
        ("global-host", "--shape 123x4 4x9", "two runtimes"),
        (
            "ignores-settings",
            "--shape 123x123 --set transpose_a=false",
            "the given job, transpose_a = true",
        ),
    ],
)
def test_no_check_leaves_a_given_job_out(quern, fault, job, case):
    (failure,) = check(quern, PROVIDER, f"only-123 {fault}", "--case", case, *job.split())[
        "failures"
    ]
    assert failure["replay"].endswith(job)


def test_each_given_job_must_be_taken(quern):
    jobs = ["--depth", "listed", "--shape", "123x4", "4x9", "--shape"]
    one = check(quern, PROVIDER, "only-123", *jobs[:-1], status=0)
    assert (
        check(quern, PROVIDER, "only-123", *jobs, "123x123", status=0)["passed"]
        == one["passed"] + 1
    )
    (failure,) = check(quern, PROVIDER, "only-123", *jobs, "6x6", "6x6")["failures"]
    assert failure["case"] == "given job 2"
    assert "plain matrices only" in failure["message"]
    assert quern.json("", *shlex.split(failure["replay"])[1:], status=1)["failures"] == [failure]
    assert "given job 2" in quern.error("bench --repeat 1", PROVIDER, *jobs[2:], "6x6", status=3)
    assert "in `--shape 4x9`" in quern.error("check", PROVIDER, *jobs, "4x9")


def test_a_run_in_which_nothing_passed_fails(quern):
    assert "plain matrices only" in quern.error("check --case batch", PROVIDER, status=1)
    assert "nothing was checked" in quern.error(
        "check --device cpu --op nbody --dtype u8", status=3
    )


@pytest.mark.parametrize("member", ["cases", "reference"])
def test_a_missing_member_has_its_name_in_both_languages(quern, member):
    (failure,) = check(quern, PARTS, f"{member}-left-out")["failures"]
    assert f"lacks `{member}` (in C, " in failure["message"]
    quern.environment["QUERN_CACHE_DIR"] = os.path.abspath("cache")
    assert failure["message"] in quern.error("bench", PARTS, "--disable=portable", status=1)


def test_rounding_is_not_taken_for_state_and_points_to_the_error_bound(quern):
    report = check(quern, PARTS, "rounds-some-values", "--provider", "rectifier")
    messages = [each["message"] for each in report["failures"]]
    assert all("no `error_bound`" in said for said in messages)
    assert {said.split(":")[0] for said in messages} == {
        "with other random values",
        "parts.relu (rectifier on cpu) disagrees with the reference",
    }
    (bounded,) = check(quern, PROVIDER, "last-row", "--case", "odd sizes")["failures"]
    assert "error_bound" not in bounded["message"]


def test_bench_asks_for_a_job_if_the_plugin_takes_none(quern):
    quern.environment["FAULT"] = "only-123"
    report = quern.json("bench", PROVIDER, status=3)
    assert [(t["provider"], t["state"]) for t in report["timings"]] == [("wrong", "skipped")]
    assert "plain matrices only" in report["error"]["message"]
    assert "--shape" in report["error"]["message"]
    assert "--shape" in quern.error("bench --size 8 --repeat 1", PROVIDER, status=3)
    timings = quern.json("bench --repeat 1 --shape 123x4 4x9 --shape 123x123", PROVIDER)["timings"]
    assert [t["shapes"] for t in timings if t["provider"] == "wrong" and "seconds" in t] == [
        *("123x4 4x9", "123x123 123x123")
    ]


@pytest.mark.parametrize("job", ["--shape 4x4 4x4", "--input a.npy a.npy"])
def test_the_plugin_may_follow_the_job(quern, job):
    np.save("a.npy", np.eye(4))
    plugin = shutil.copy(PROVIDER, "wrong.so")
    assert quern.json(f"check {job}", plugin, "--case", "the given job")["passed"] == 1
    timings = quern.json(f"bench --repeat 1 {job}", plugin)["timings"]
    assert (timings[-1]["provider"], timings[-1]["shapes"]) == ("wrong", "4x4 4x4")


def test_bench_sets_a_plugin_beside_the_others(quern):
    quern.environment["FAULT"] = "only-tiles"
    timings = {t["provider"]: t for t in quern.json("bench --repeat 1", PROVIDER)["timings"]}
    own = timings.pop("wrong")
    assert (own["shapes"], own["checked_by"]) == ("128x128 128x128", "reference")
    fastest = min((t for t in timings.values() if "seconds" in t), key=lambda t: t["seconds"])
    assert own["rival"] == fastest["provider"]
    assert own["ratio"] == pytest.approx(fastest["seconds"] / own["seconds"])


def test_bench_and_check_take_the_authors_files(quern):
    rng = np.random.default_rng(1)
    np.save("a.npy", rng.random((67, 5)))
    np.save("b.npy", rng.random((5, 9)))

    def states(*more, status=0):
        report = quern.json("bench --repeat 1", PROVIDER, "--input", "a.npy", *more, status=status)
        return {timing["provider"]: timing["state"] for timing in report["timings"]}

    assert states("b.npy")["wrong"] == "timed"
    np.save("single.npy", np.ones((4, 4), np.float32))
    unserved = ("--depth", "listed", "--input", "single.npy", "single.npy")
    for subcommand, more in [("check", unserved), ("bench", unserved[2:])]:
        said = quern.error(subcommand, PROVIDER, *more, status=3)
        assert "in f32" in said
        assert "--precision" in said
        quern(subcommand, PROVIDER, *more, "--precision", "f64", "--repeat", "1")
    mixed = "bench --input a.npy b.npy --input single.npy single.npy"
    assert "in f32" in quern.error(mixed, PROVIDER, status=3)
    assert "take f64" in quern.error("bench --precision f32", PROVIDER, status=3)
    assert states("a.npy", "--set", "transpose_a=true", status=3)["wrong"] == "skipped"
    quern.environment["FAULT"] = "last-row"
    assert {name for name, state in states("b.npy", status=1).items() if state == "failed"} == {
        "wrong"
    }
    report = check(
        quern, PROVIDER, "last-row", "--case", "the given job", "--input", "a.npy", "b.npy"
    )
    assert (
        quern.json("", *shlex.split(report["failures"][0]["replay"])[1:], status=1)["failed"] == 1
    )


def test_bench_times_an_operation_of_a_third_party(quern):
    timings = quern.json("bench --repeat 1 --device cpu", PARTS)["timings"]
    assert {(t["op"], t["provider"], t["state"]) for t in timings} == {
        ("parts.relu", name, "timed") for name in ("rectifier", "reference")
    }
    assert len({t["size"] for t in timings}) == 3
