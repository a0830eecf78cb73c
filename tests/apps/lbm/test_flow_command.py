"""What `quern lbm` takes, says and writes."""

import os
import re
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

BUILT_IN = ["cavity", "channel", "taylor-green", "cylinder", "sphere", "box"]


@pytest.mark.parametrize("size", [(40, 20), (40, 20, 18)], ids=["2D", "3D"])
@pytest.mark.parametrize("case", BUILT_IN)
def test_each_built_in_case_takes_a_size_and_writes_the_contracts_files(quern, case, size):
    cells = "x".join(map(str, size))
    report = quern.json(f"lbm {case} --size {cells} --reynolds 10 --steps 31 -o out")
    assert (report["steps"], report["precision"], report["ranks"]) == (31, "f32", 1)
    assert (report["provider"], report["converged"]) == ("portable", False)
    assert report["reynolds"] == pytest.approx(10)
    assert report["mlups"] == pytest.approx(np.prod(size) * 31e-6 / report["stepping_seconds"])
    has_obstacle = case in ["cylinder", "sphere"]
    for key in ["drag_coefficient", "lift_coefficient", "strouhal"]:
        assert (key in report) == has_obstacle
    velocity, density = np.load("out/velocity.npy"), np.load("out/density.npy")
    assert (velocity.shape, velocity.dtype) == ((*size[::-1], len(size)), np.float32)
    assert 0 < np.abs(velocity).max() < 2
    assert density.shape == size[::-1]
    assert_allclose(density.mean(), 1, atol=0.01)
    assert Path("out/fields.vti").read_bytes().count(b"<ImageData") == 1
    assert len(Image.open("out/speed.png").getcolors(1 << 20)) > 50


def test_a_printed_case_is_the_built_in_one(quern):
    Path("mine.toml").write_text(quern("lbm cavity --print-case"))
    quern("lbm mine.toml --size 16x16 --steps 50 -o mine")
    for _ in range(2):  # Its folder does not hide a built-in case.
        quern("lbm cavity --size 16X16 --steps 50 -o cavity")
    velocity = np.load("mine/velocity.npy")
    assert (velocity == np.load("cavity/velocity.npy")).all()
    assert velocity[-1, 8, 0] > 0.5 > abs(velocity[0, 8, 0])


def test_the_lattice_is_told_before_the_run_and_nothing_is_written_unasked(quern):
    assert "steady" in quern("lbm channel")
    for words in ["Mach number", "relaxation time", "memory", "expected time"]:
        assert words in quern.stderr
    quern("lbm channel --quiet")
    assert quern.stderr == ""
    assert os.listdir() == []


def test_water_in_a_round_pipe_loses_the_pressure_that_poiseuille_gives(quern):
    Path("pipe.toml").write_text("""
        domain = { size = ["3 mm", "2.2 mm", "2.2 mm"], spacing = "0.1 mm" }
        fluid.name = "water"
        sides.left = { type = "inlet", velocity = "5 mm/s", profile = "parabolic" }
        sides.right = { type = "outlet", pressure = "1 bar" }
        body.pipe = { shape = "cylinder", diameter = "2 mm", axis = "x", role = "duct" }
        probe.early.position = ["1 mm", "1.1 mm", "1.1 mm"]
        probe.late.position = ["2 mm", "1.1 mm", "1.1 mm"]
    """)
    report = quern.json("lbm pipe.toml")
    gradient = 32 * 1.004e-6 * 998.2 * 5e-3 / 2e-3**2
    early, late = report["probes"]
    assert (report["regime"], "drag_coefficient" in report) == ("steady", False)
    assert early["pressure"] - 1e5 == pytest.approx(2e-3 * gradient, rel=0.03)
    assert late["pressure"] - 1e5 == pytest.approx(1e-3 * gradient, rel=0.03)
    assert report["reference_length"] == pytest.approx(2e-3)
    rate = 5e-3 * np.pi * 1e-6
    assert report["flow_rates"] == pytest.approx({"left": rate, "right": -rate}, rel=0.01)
    assert late["velocity"][0] == pytest.approx(0.01, rel=0.02)
    assert report["bodies"][0]["force"][0] == pytest.approx(
        3e-3 * gradient * np.pi * 1e-6, rel=0.03
    )


def test_a_picture_of_a_disc_has_the_drag_of_the_disc(quern):
    y, x = np.mgrid[205:0:-1, 0:500] * 0.002 + [[[-0.001]], [[0.001]]]
    Image.fromarray(np.hypot(x - 0.2, y - 0.2) > 0.05).save("disc.png")
    job = "lbm cylinder --size 100x41 --reynolds 10"
    exact = quern.json(job)["drag_coefficient"]
    shape = r"shape = .*\ndiameter = .*\nposition = .*"
    Path("disc.toml").write_text(
        re.sub(shape, 'file = "disc.png"', quern("lbm cylinder --print-case"))
    )
    drawn = quern.json(job.replace("cylinder", "disc.toml"))["drag_coefficient"]
    assert drawn == pytest.approx(exact, rel=0.01)


def test_an_inlet_feeds_only_what_has_a_way_out(quern):
    is_open = np.zeros((16, 32), bool)
    is_open[1:5, :6] = True  # A pocket.
    is_open[10:14, :28] = is_open[6:14, 24:28] = is_open[6:9, 10:28] = True
    Image.fromarray(is_open).save("shut.png")
    is_open[6:9, 28:] = True
    Image.fromarray(is_open).save("rock.png")
    is_open[:, 8] = False
    Image.fromarray(is_open).save("cut.png")
    Path("case.toml").write_text("""
        domain = { size = [2, 1], cells = [64, 32] }
        fluid.viscosity = 0.1
        reference.length = 0.25
        sides.left = { type = "inlet", velocity = 1, profile = "developed" }
        sides.right = "outlet"
        body.rock.file = "rock.png"
    """)
    report = quern.json("lbm case.toml -o out")
    assert report["flow_rates"] == pytest.approx({"left": 0.25, "right": -0.25}, rel=0.01)
    assert not np.load("out/velocity.npy")[22:30, :12].any()
    assert "no way leads" in quern.error("lbm case.toml --set body.rock.file=cut.png")
    said = quern.error("lbm case.toml --set body.rock.file=shut.png --dry-run")
    assert "outlet on the right side is all solid" in said
    assert "voxels.png" in said and Path("voxels.png").exists()


def test_an_aerofoils_coefficients_go_by_its_chord(quern):
    Path("wing.dat").write_text("1 0\n0.7 0.05\n0.3 0.1\n0 0\n0.3 -0.1\n0.7 -0.05\n1 0\n")
    wing = "--set body.wing={file='wing.dat',chord=0.5,angle_of_attack=20} --dry-run"
    for size, area in [("32x32", 0.5), ("32x32x8", 0.125)]:
        (body,) = quern.json(f"lbm channel --size {size} {wing}")["bodies"]
        assert body["reference_area"] == pytest.approx(area)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("cavity --set fluid.acceleration=[0,-100]", "gravity moves nothing"),
        ("cavity --set method.mach=0.6", "about Mach 0.6"),
        ("channel --set method.storage=f16 --reynolds 100", "16-bit storage rounds"),
        ("cavity --set method.storage=f16 --set method.mach=0.02", "off by 5%"),
        ("cylinder --set sides.left.velocity=-0.2 --reynolds 500", "enters by an outlet"),
        ("cylinder --set sides.right.absorbs=true --reynolds 500", "leave out `absorbs`"),
        ("cavity --set output.average_from=9", "no averages"),
    ],
)
def test_what_will_go_wrong_is_warned_of(quern, flags, expected):
    (warning,) = quern.json(f"lbm {flags} --size 176x33 --steps 0")["warnings"]
    assert expected in warning and warning in quern.stderr


def test_results_of_another_run_are_named_and_kept(quern):
    quern("lbm cylinder --size 176x33 --steps 20 -o out")
    (warning,) = quern.json("lbm cavity --size 16x16 --steps 1 -o out")["warnings"]
    assert "forces_cylinder.csv, probes.csv, solid.npy" in warning
    assert Path("out/solid.npy").exists()


def test_a_dry_run_draws_the_cells_and_finds_the_hole_and_the_thin_plate(quern):
    corners = np.array([[2, 2, 2], [8, 2, 2], [2, 8, 2], [2, 2, 8]]) / 10
    facets = "".join(
        "facet normal 0 0 0\nouter loop\n"
        + "".join(f"vertex {x} {y} {z}\n" for x, y, z in corners[face])
        + "endloop\nendfacet\n"
        for face in [[0, 2, 1], [0, 1, 3], [0, 3, 2]]
    )
    Path("open.stl").write_text(f"solid open\n{facets}endsolid\n")
    Path("case.toml").write_text("""
        domain = { size = [1, 1, 1], cells = 32 }
        fluid.reynolds = 10
        reference = { speed = 1, length = 1 }
        body.cone.file = "open.stl"
        body.plate = { shape = "box", size = [0.005, 0.3, 0.3], position = [0.875, 0.5, 0.5] }
    """)
    report = quern.json("lbm case.toml --dry-run -o out")
    cone, plate = report["bodies"]
    assert (cone["holes"], plate["holes"], plate["thin_parts"]) == (1, 0, 1)
    assert all(warning in quern.stderr for warning in report["warnings"])
    assert len(report["warnings"]) >= 2
    assert report["expected_seconds"] > 0
    assert os.listdir("out") == ["voxels.png"]


def test_a_flow_that_goes_unstable_is_warned_of_and_stopped_at_that_step(quern):
    job = "lbm cavity --size 32x32 --reynolds 1e5 --set method.collision=bgk"
    said = quern.error(f"{job} -o out", status=1)
    assert "likely to go unstable" in quern.stderr
    assert "method.collision" in said
    assert not Path("out/velocity.npy").exists()
    step = int(re.search(r"step (\d+)", said)[1])
    assert quern.json(f"{job} --steps {step - 1}")["steps"] == step - 1
    assert quern.error(f"{job} --steps {step + 1}", status=1) == said


def test_the_method_that_is_chosen_holds_that_flow(quern):
    report = quern.json("lbm cavity --size 32x32 --reynolds 1e5 --steps 20000")
    assert (report["collision"], report["warnings"]) == ("regularised", [])


def test_a_flow_that_does_not_settle_in_its_time_fails_but_is_written(quern):
    report = quern.json("lbm cavity --size 16x16 --set run.most_time=1 -o out", status=1)
    assert "neither steady nor periodic" in quern.stderr
    assert report["converged"] is False
    assert Path("out/velocity.npy").exists()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "needs a case"),
        ("cavty", "Did you mean 'cavity'?"),
        ("missing.toml", "missing.toml"),
        ("cavity --size 128", "two or three axes"),
        ("cavity --size 0x16", "--size"),
        ("cavity --size 16xten", "ten"),
        ("cavity --reynolds -5", "--reynolds"),
        ("cavity --steps 5 --time 1", "not both"),
        ("cavity --set fluid.viscocity=1", "Did you mean 'viscosity'?"),
        ("cavity --set method.storage=f16 --precision f64", "computes in f32"),
        ("cavity --set sides.left={type='inlet',velocity=1}", "make a side an outlet"),
        ("cavity -o taken", "taken is a file"),
        ("mine.toml --print-case", "built-in"),
    ],
)
def test_bad_usage_is_named(quern, flags, expected):
    Path("taken").write_text("mine")
    assert expected in quern.error(f"lbm {flags}")
    assert os.listdir() == ["taken"]


def test_a_flow_too_large_for_the_machine_is_refused_at_once(quern):
    start = time.monotonic()
    quern("lbm box --size 9000x9000x9000 --device cpu --quiet", status=1)
    assert "TiB" in quern.stderr
    assert time.monotonic() - start < 20


@pytest.mark.parametrize(("storage", "bound"), [("full", 93), ("f16", 55)])
def test_a_cell_takes_no_more_than_its_bytes(quern, storage, bound):
    """Between two sizes, so that the program's own few MiB drop out."""

    def peak(depth):
        job = f"lbm cavity --size 160x160x{depth} --set method.storage={storage} --device cpu"
        with quern.start(f"{job} --steps 2 -o out --checkpoint c --quiet") as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1024

    peak(4)  # The compiler's memory would count.
    assert (peak(120) - peak(40)) / (160 * 160 * 80) <= bound
