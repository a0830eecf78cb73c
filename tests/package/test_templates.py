"""Each template as its user meets it: `quern new`, another compiler, then the command."""

import functools
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy import io, sparse

NAMES = {
    "provider": "small",
    "provider-c": "small-c",
    "sparse": "narrow",
    "operation": "stats_2",
    "backend": "heap",
}
STRICT = "-Wall -Wextra -Wpedantic -Werror"
# Without the last, the compiler would keep quiet about quern's headers.
WARNINGS = [f"-DCMAKE_C_FLAGS={STRICT}", "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON"]
FULL = bool(os.environ.get("QUERN_TEST_FULL"))
BUILD_TYPE = "-DCMAKE_BUILD_TYPE=" + ("Release" if FULL else "None")


@pytest.fixture(scope="module")
def source(installed, tmp_path_factory):
    @functools.cache
    def make(kind):
        folder = tmp_path_factory.mktemp("their plúgins ")
        installed.quern("new", kind, NAMES[kind], cwd=folder)
        return folder / NAMES[kind]

    return make


@pytest.fixture(scope="module")
def built(source, build_outside):
    @functools.cache
    def build(kind):
        return build_outside(source(kind), BUILD_TYPE, *WARNINGS, f"-DCMAKE_CXX_FLAGS={STRICT}")

    return build


def assert_runs_everywhere(installed, plugins, folder):
    x = np.random.default_rng(1).normal(size=1001)
    np.save(folder / "x.npy", x)
    devices = [each["id"] for each in installed.json("devices", **plugins)["devices"]]
    assert {"cpu", "heap:0"} <= set(devices)
    for device in devices:
        job = ["run", "stats_2.moving_mean", "x.npy", "-o", "mean.npy", "--set", "width=7"]
        report = installed.json(*job, "--device", device, "--strict", cwd=folder, **plugins)
        assert (report["device"], report["provider"]) == (device, "stats_2")
        expected = np.convolve(x, np.ones(7) / 7, "valid")
        np.testing.assert_allclose(np.load(folder / "mean.npy"), expected, rtol=0, atol=1e-14)
    return devices


@pytest.mark.parametrize("kind", NAMES)
def test_a_template_builds_a_plugin_that_passes_its_own_tests(kind, built, run, installed):
    plugin = built(kind) / f"{NAMES[kind]}.so"
    assert run("nm", "-Dj", "--defined-only", plugin).split() == ["quern_get_plugin"]
    assert "libquern" not in run("readelf", "--dynamic", plugin)
    if kind == "backend" and not FULL:
        # Its conformance test compiles every portable kernel in every type.
        run(
            "ctest", "--test-dir", built(kind), "--exclude-regex", "conformance", "--no-tests=error"
        )
        output = installed.quern("check", plugin, "--strict", "--dtype", "f32", "--op", "tensor.")
    else:
        output = run("ctest", "--test-dir", built(kind), "--verbose")
    assert re.search(r"[1-9]\d+ passed, 0 failed", output), output


@pytest.mark.parametrize("kind", ["provider", "provider-c"])
def test_a_provider_takes_small_products_and_declines_the_rest(kind, built, installed, tmp_path):
    name, plugins = NAMES[kind], {"QUERN_PLUGIN_PATH": built(kind)}
    explain = ["explain", "dense.matmul", "--device", "cpu", "--shape"]
    assert installed.json(*explain, "16x9", "9x5", **plugins)["chosen"]["provider"] == name
    large = installed.json(*explain, "16x9", "9x17", **plugins)
    assert large["chosen"]["provider"] != name
    (reason,) = [each["reason"] for each in large["candidates"] if each["provider"] == name]
    assert "up to 16 x 16" in reason

    a, b = np.arange(144.0).reshape(9, 16), np.arange(45.0).reshape(9, 5)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    job = ["run", "dense.matmul", "a.npy", "b.npy", "-o", "x.npy", "--set", "transpose_a=true"]
    assert installed.json(*job, cwd=tmp_path, **plugins)["provider"] == name
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), a.T @ b)


def test_a_sparse_provider_takes_narrow_matrices_and_declines_the_rest(built, installed):
    plugins = {"QUERN_PLUGIN_PATH": built("sparse")}
    explain = ["explain", "sparse.matvec", "--device", "cpu", "--shape"]
    assert installed.json(*explain, "90000x65536", **plugins)["chosen"]["provider"] == "narrow"
    wide = installed.json(*explain, "9x65537", **plugins)
    assert wide["chosen"]["provider"] == "cpu-sparse"
    (reason,) = [each["reason"] for each in wide["candidates"] if each["provider"] == "narrow"]
    assert "up to 65,536 columns" in reason


@pytest.mark.parametrize("method", ["cg", "minres", "bicgstab", "gmres", "lsqr"])
def test_the_solvers_make_every_product_by_a_new_provider(method, built, installed, tmp_path):
    line = sparse.diags_array([-1, 2.5, -1], offsets=[-1, 0, 1], shape=(20, 20))
    a, b = sparse.kronsum(line, line), np.random.default_rng(1).normal(size=400)
    io.mmwrite(tmp_path / "a.mtx", a)
    np.save(tmp_path / "b.npy", b)
    job = ["solve", "a.mtx", "b.npy", "-o", "x.npy", "--method", method, "--device", "cpu"]
    job += ["--preconditioner", "none", "--profile", "trace.json"]
    report = installed.json(*job, cwd=tmp_path, QUERN_PLUGIN_PATH=built("sparse"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    products = [each["args"]["by"] for each in events if each["name"] == "sparse.matvec"]
    assert set(products) == {"narrow"} == {report["providers"]["sparse.matvec"]}
    assert len(products) >= report["iterations"] > 10
    assert np.linalg.norm(b - a @ np.load(tmp_path / "x.npy")) <= 1e-7 * np.linalg.norm(b)


def test_the_provider_has_under_60_lines(source):
    assert len((source("provider") / "plugin.cpp").read_text().splitlines()) < 60


def test_a_new_operation_runs_on_every_device_a_new_one_too(built, installed, run, tmp_path):
    plugins = {"QUERN_PLUGIN_PATH": f"{built('operation')}:{built('backend')}"}
    devices = assert_runs_everywhere(installed, plugins, tmp_path)
    lines = run(built("operation") / "stats_2-example", **plugins).splitlines()
    assert [line.split(": ")[0] for line in lines] == devices

    job = ["run", "stats_2.moving_mean", "x.npy", "-o", "bad.npy", "--set", "width=0"]
    installed.quern(*job, status=2, cwd=tmp_path, **plugins)
    assert "width must be at least 1" in run.stderr


def test_a_new_device_gets_the_portable_providers(built, installed):
    plugins = {"QUERN_PLUGIN_PATH": built("backend")}
    job = ["nbody", "--plummer", "500", "--softening", "0.05", "--dt", "0.01", "--steps", "5"]
    new, cpu = (installed.json(*job, "--strict", "--device", d, **plugins) for d in ("heap", "cpu"))
    assert (new["device"], new["provider"]) == ("heap:0", "portable")
    assert new["energy_final"] == pytest.approx(cpu["energy_final"], rel=1e-12)
    chosen = installed.json("explain", "dense.matmul", "--device", "heap", **plugins)["chosen"]
    assert chosen["provider"] == "portable"


def test_the_new_device_says_so_if_there_is_no_compiler(built, installed, run, tmp_path):
    job = ["nbody", "--plummer", "8", "--dt", "0.01", "--steps", "1", "--device", "heap"]
    installed.quern(*job, status=3, QUERN_PLUGIN_PATH=built("backend"), PATH=tmp_path)
    assert "cannot start cc" in run.stderr


def test_a_plugin_may_have_another_standard_library(
    source, built, build_outside, installed, run, tmp_path
):
    probe = ["clang++-19", "-stdlib=libc++", "-fsyntax-only", "-xc++", "-"]
    if subprocess.run(probe, input=b"#include <version>", capture_output=True).returncode != 0:
        pytest.skip("libc++ is not installed")
    flags = f"-DCMAKE_CXX_FLAGS=-stdlib=libc++ {STRICT}"
    folder = build_outside(source("operation"), BUILD_TYPE, *WARNINGS, flags, targets=["stats_2"])
    libraries = run("readelf", "--dynamic", folder / "stats_2.so")
    assert "libc++" in libraries
    assert "libstdc++" not in libraries
    plugins = {"QUERN_PLUGIN_PATH": f"{folder}:{built('backend')}"}
    assert_runs_everywhere(installed, plugins, tmp_path)
    # It throws, and the error crosses as a status.
    job = ["run", "stats_2.moving_mean", "x.npy", "-o", "bad.npy", "--set", "width=0"]
    installed.quern(*job, status=2, cwd=tmp_path, **plugins)
    assert "width must be at least 1" in run.stderr


@pytest.mark.parametrize("kind", NAMES)
def test_new_copies_the_whole_template_under_the_name(kind, source, checkout):
    original = sorted((checkout / "sdk/templates" / kind).iterdir())
    assert sorted(os.listdir(source(kind))) == [file.name for file in original]
    for file in original:
        expected = file.read_bytes().replace(b"myplugin", NAMES[kind].encode())
        assert (source(kind) / file.name).read_bytes() == expected


def test_the_commands_that_new_prints_work_in_the_build_tree(build_tree, run, tmp_path):
    folder = tmp_path / "it's $HOME"
    output = run(build_tree / "bin/quern", "new", "provider-c", "myplugin2", "-o", f"{folder}/")
    commands = [line for line in output.splitlines() if line.startswith("  ")]
    assert "100% tests passed" in run("sh", "-ec", "\n".join(commands), CMAKE_GENERATOR="Ninja")
    assert os.listdir(tmp_path) == [folder.name]


def test_new_reports_in_json(installed, tmp_path):
    report = installed.json("new", "Provider", "fast", cwd=tmp_path)
    assert (report["kind"], report["name"]) == ("provider", "fast")
    assert report["folder"] == str(tmp_path / "fast")
    assert report["files"] == sorted(os.listdir(tmp_path / "fast"))
    assert str(installed.prefix) in report["next"][1]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["provider"], "needs a kind and a name"),
        (["backnd", "a"], "Did you mean 'backend'?"),
        (["../provider", "a"], "no kind"),
        *(
            (["provider", name], "cannot name")
            for name in ["", "A", "1a", "a/b", 'a"', "é", "a" * 41]
        ),
        (["backend", "cpu"], "something else to quern"),
        (["provider", "test"], "something else to CMake"),
        (["provider", "a", "-o", "missing/a"], "No such file"),
        *((["provider", name], "already exists") for name in ["file", "empty", "link"]),
        (["provider", "a", "-o", "."], "already exists"),
    ],
)
def test_new_refuses_and_leaves_all_as_it_was(words, expected, installed, tmp_path):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("nowhere")
    assert expected in installed.json("new", *words, status=2, cwd=tmp_path)["error"]["message"]
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["empty", "file", "link"]
    assert (tmp_path / "file").read_text() == "mine"


def test_new_refuses_every_bundled_name_whether_it_is_built_or_not(installed, checkout, tmp_path):
    names = {each["name"] for each in installed.json("providers")["providers"]}
    names |= {each["name"] for each in installed.json("devices")["backends"]}
    names |= {file.stem for file in (installed.prefix / "lib/quern").glob("*.so")}
    declared = r'(?:QUERN_PLUGIN\(|(?:name|id)\(\) const override \{ return )"([a-z0-9_-]+)"'
    for file in (checkout / "plugins").rglob("*.cpp"):
        names.update(re.findall(declared, file.read_text()))
    assert {"openblas", "cublas", "opencl", "portable-dense"} <= names
    for name in names:
        report = installed.json("new", "provider-c", name, status=2, cwd=tmp_path)
        assert "something else to quern" in report["error"]["message"]


def test_a_narrowed_provider_passes_once_its_test_names_the_shapes(
    installed, build_outside, run, tmp_path
):
    installed.quern("new", "provider-c", "six", cwd=tmp_path)
    code, project = tmp_path / "six/plugin.c", tmp_path / "six/CMakeLists.txt"
    code.write_text(code.read_text().replace("> 16", "!= 6"))
    folder = build_outside(tmp_path / "six", BUILD_TYPE)
    assert "declined this case" in run("ctest", "--test-dir", folder, "--verbose", status=8)
    project.write_text(project.read_text().replace("16x16", "6x6"))
    run("cmake", "--build", folder)
    run("ctest", "--test-dir", folder)


def test_new_leaves_nothing_if_a_file_cannot_be_written(installed, run, tmp_path):
    limited = 'trap "" XFSZ; ulimit -f 4; exec "$0" new operation a'
    run("sh", "-c", limited, installed.program, status=2, cwd=tmp_path)
    assert os.listdir(tmp_path) == []


def test_new_says_so_if_the_templates_are_not_installed(installed, run, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(installed.prefix / "lib")
    program = shutil.copy(installed.program, tmp_path / "bin")
    run(program, "new", "provider", "a", status=3, cwd=tmp_path)
    assert "share/quern/templates/provider is missing" in run.stderr
