"""What all subcommands share: usage, JSON, exit statuses, streams and signals."""

import json
import os
import pty
import re
import signal
import time
from pathlib import Path

import pytest

NAMES = ["devices", "plugins", "providers", "explain", "doctor", "check", "bench", "tune"]
NAMES += ["run", "eval", "solve", "modes", "spectrum", "image", "nbody", "lbm", "new"]
SMALL_JOB = "nbody --plummer 8 --steps 1 --dt 1e-4"
ENDLESS_JOB = "nbody --plummer 500 --softening 0.1 --steps 1e9 --device cpu"


def test_help_and_version(quern):
    overview = quern("--help")
    for name in NAMES:
        assert f"\n  {name} " in overview
        assert f"Examples:\n  quern {name} " in quern(f"{name} --help")
    assert re.fullmatch(r"quern \d+\.\d+\.\d+\n", quern("--version"))
    assert quern("", status=2) == ""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("devcies", "Did you mean 'devices'?"),
        ("--quiet devices", "subcommand comes first"),
        ("devices --thread 2", "Did you mean '--threads'?"),
        ("devices extra", "'extra' is one argument too many"),
        ("devices --threads", "threads"),
        ("devices --threads 0", "at least 1"),
        ("devices --threads 1 --threads 2", "twice"),
        ("devices --strict=1", "strict"),
        ("devices --precision f16", "f32 or f64"),
        ("devices --priority cpu", "NAME=VALUE"),
        ("providers dense.nothing", "dense.nothing"),
        ("bench chemistry", "dense, fft, lbm, nbody"),
        ("bench --report r.pdf", ".html"),
        ("check --op nothing", "no operation begins"),
        ("check absent.so", "absent.so"),
    ],
)
def test_bad_usage_is_status_2_with_the_cause(quern, line, expected):
    assert expected in quern.error(line)


def test_what_is_unavailable_is_status_3(quern):
    assert "cuda" in quern.error(SMALL_JOB, "--device", "cuda:99", status=3)
    assert "nobody" in quern.error(SMALL_JOB, "--provider", "nobody", status=3)


def test_the_flag_beats_the_environment(quern):
    quern.environment["QUERN_DEVICE"] = "cuda:99"
    quern.error(SMALL_JOB, status=3)
    assert quern.json(SMALL_JOB, "--device", "CPU")["device"] == "cpu"
    assert quern.json("devices")["devices"]


def test_pins_reach_the_main_operation_and_named_ones(quern):
    pins = ["--provider=reference", "--provider=dense.axpy=reference"]
    report = quern.json(SMALL_JOB, "--force=-v", *pins)
    assert report["provider"] == report["providers"]["dense.axpy"] == "reference"
    assert (report["precision"], report["ranks"]) == ("f64", 1)


def test_invalid_utf8_does_not_break_the_json(quern):
    assert "caf\ufffd" in quern.error("nbody --steps 1", b"caf\xe9.csv")


def test_quiet_silences_notes(quern):
    quern("nbody --plummer 8 --steps 1")
    assert quern.stderr.startswith("note: ")
    quern("nbody --plummer 8 --steps 1 --quiet")
    assert quern.stderr == ""


def test_a_closed_pipe_and_a_full_disk_are_no_success(quern):
    reader, writer = os.pipe()
    os.close(reader)
    quern("devices", stdout=writer, status=128 + signal.SIGPIPE)
    os.close(writer)
    with open("/dev/full", "w") as full:
        quern("devices", stdout=full, status=2)
    assert "standard output" in quern.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_job_that_shows_its_progress_on_a_terminal(quern, number):
    Path("out.csv").write_text("earlier")
    screen, terminal = pty.openpty()
    with quern.start(ENDLESS_JOB, "-o", "out.csv", "--json", stderr=terminal) as process:
        try:
            os.close(terminal)
            shown = b""
            while b"integrating" not in shown:
                shown += os.read(screen, 1000)
            process.send_signal(number)
            output = process.communicate(timeout=30)[0]
        finally:
            process.kill()
            os.close(screen)
    assert process.returncode == 128 + number
    assert json.loads(output)["error"]["kind"] == "cancelled"
    assert os.listdir() == ["out.csv"]
    assert Path("out.csv").read_text() == "earlier"


def test_a_second_signal_ends_a_job_that_cannot_stop(quern):
    os.mkfifo("unread.csv")
    with quern.start("nbody --plummer 8 --steps 1 -o unread.csv") as process:
        try:
            assert "no --dt" in process.stderr.readline()
            for _ in range(2):
                time.sleep(0.25)
                process.send_signal(signal.SIGTERM)
            assert process.wait(timeout=30) == 128 + signal.SIGTERM
        finally:
            process.kill()
