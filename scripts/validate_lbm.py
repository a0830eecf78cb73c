#!/usr/bin/env python3
"""Holds `quern lbm` against closed forms and published tables, and prints a table of the results.

It needs NumPy, which scripts/test puts into build/venv.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).absolute().parents[1]
Array = NDArray[np.float64]


@dataclass
class Finding:
    what: str
    value: float
    expected: float
    bound: float
    is_relative: bool = True

    @property
    def error(self) -> float:
        return (self.value - self.expected) / (self.expected if self.is_relative else 1)

    @property
    def holds(self) -> bool:
        return abs(self.error) <= self.bound

    def row(self) -> str:
        if self.is_relative:
            error, bound = f"{self.error:+.2%}", f"{self.bound:.0%}"
        else:
            error, bound = f"{abs(self.error):.2g}", f"{self.bound:g}"
        cells = [self.what, f"{self.value:.5g}", f"{self.expected:.5g}", error, bound]
        return "| " + " | ".join(cells) + (" |" if self.holds else ", missed |")


@dataclass
class Bench:
    """`quern` runs the command on a list of words, and gives its JSON."""

    quern: Callable[[list[str]], dict[str, Any]]
    folder: Path
    data: Path
    is_quick: bool

    def run(self, line: str, *more: str) -> dict[str, Any]:
        return self.quern(["lbm", *line.split(), *more, "-o", str(self.folder)])

    def field(self, name: str) -> Array:
        return np.asarray(np.load(self.folder / f"{name}.npy"), dtype=np.float64)

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.data / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))


def centres(count: int) -> Array:
    return (np.arange(count, dtype=np.float64) + 0.5) / count


def order(what: str, sizes: list[int], errors: list[float]) -> Finding:
    """Between the last two sizes, of which one is twice the other."""
    listed = ", ".join(f"{error:.1e}" for error in errors)
    what = f"{what}: order. Errors from {sizes[0]} to {sizes[-1]} cells: {listed}"
    return Finding(what, float(np.log2(errors[-2] / errors[-1])), 2, 0.1, is_relative=False)


def convergence(bench: Bench) -> Iterator[Finding]:
    """The Mach number falls with the cell, so that the relaxation time stays."""

    def channel(size: int, collision: str) -> float:
        method = f"--set method.collision={collision} --set method.mach={1.6 / size}"
        bench.run(f"channel --size 4x{size} --time 25 --precision f64 {method}")
        y = centres(size)[:, None]
        return float(np.abs(bench.field("velocity")[..., 0] - 4 * y * (1 - y)).max())

    def vortex(size: int, collision: str) -> float:
        method = f"--set method.collision={collision} --set method.mach={1.6 / size}"
        report = bench.run(f"taylor-green --size {size}x{size} --precision f64 {method}")
        x, y = np.meshgrid(2 * np.pi * centres(size), 2 * np.pi * centres(size))
        exact = np.stack([-np.cos(x) * np.sin(y), np.sin(x) * np.cos(y)], axis=-1)
        exact *= np.exp(-8 * np.pi**2 * report["viscosity"] * report["time"])
        return float(np.linalg.norm(bench.field("velocity") - exact) / np.linalg.norm(exact))

    sizes = [16, 32] if bench.is_quick else [16, 32, 64, 128]
    for name in ["bgk"] if bench.is_quick else ["bgk", "regularised"]:
        yield order(f"Poiseuille, {name}", sizes, [channel(size, name) for size in sizes])
    yield Finding("Poiseuille, trt, 16 cells: largest error", channel(16, "trt"), 0, 1e-9, False)
    sizes = [64, 128] if bench.is_quick else [32, 64, 128, 256]
    for name in ["trt"] if bench.is_quick else ["bgk", "trt", "regularised"]:
        yield order(f"Taylor–Green, {name}", sizes, [vortex(size, name) for size in sizes])


def mass(bench: Bench) -> Iterator[Finding]:
    steps = 1000 if bench.is_quick else 20000
    for precision, bound in [("f64", 1e-13), ("f32", 1e-6)]:
        bench.run(f"cavity --size 48x48 --steps {steps} --precision {precision}")
        what = f"Cavity, {precision}: mean density after {steps:,} steps"
        yield Finding(what, float(bench.field("density").mean()), 1, bound, False)


def cavity(bench: Bench) -> Iterator[Finding]:
    runs = [(100, 64, 0.012)] if bench.is_quick else [(100, 128, 0.012), (1000, 256, 0.025)]
    for reynolds, size, bound in runs:
        bench.run(f"cavity --size {size}x{size} --reynolds {reynolds}")
        velocity, middle = bench.field("velocity"), slice(size // 2 - 1, size // 2 + 1)
        lines = {
            ("u", "y"): [0, *velocity[:, middle, 0].mean(axis=1), 1],
            ("v", "x"): [0, *velocity[middle, :, 1].mean(axis=0), 0],
        }
        for (name, axis), line in lines.items():
            rows = bench.table(f"ghia1982_{name}.csv")
            ours = np.interp([float(row[axis]) for row in rows], [0, *centres(size), 1], line)
            worst = np.abs(ours - [float(row[f"{name}_re{reynolds}"]) for row in rows]).max()
            what = f"Cavity, Re {reynolds}, {size}²: largest difference in {name}"
            yield Finding(what, float(worst), 0, bound, False)


def schaefer_turek(bench: Bench) -> dict[str, float]:
    rows = bench.table("schaefer_turek.csv")
    return {f"{row['case']} {row['quantity']}": float(row["refined"] or "nan") for row in rows}


def pressure_difference(report: dict[str, Any]) -> float:
    front, behind = report["probes"]
    return float(front["pressure"] - behind["pressure"])


def steady_cylinder(bench: Bench) -> Iterator[Finding]:
    refined = schaefer_turek(bench)
    report = bench.run("cylinder" + (" --size 440x82" if bench.is_quick else ""))
    yield Finding("2D-1 drag", report["drag_coefficient"], refined["2D-1 cd"], 0.01)
    yield Finding("2D-1 lift", report["lift_coefficient"], refined["2D-1 cl"], 0.1)
    yield Finding("2D-1 pressure difference", pressure_difference(report), refined["2D-1 dp"], 0.02)


def shedding_cylinder(bench: Bench) -> Iterator[Finding]:
    refined = schaefer_turek(bench)
    report = bench.run("cylinder --reynolds 100" + (" --size 440x82" if bench.is_quick else ""))
    for what, key, name in [
        ("highest drag", "drag_coefficient", "cd_max"),
        ("highest lift", "lift_coefficient", "cl_max"),
        ("Strouhal number", "strouhal", "strouhal"),
    ]:
        yield Finding(f"2D-2 {what}", report[key], refined[f"2D-2 {name}"], 0.02)


def sphere(bench: Bench) -> Iterator[Finding]:
    """Blockage is taken out by a run in a narrower stream, and extrapolation in 1/width²."""
    reynolds, cells, widths = (40, 8, [4, 6]) if bench.is_quick else (100, 16, [5, 7])
    expected = 24 / reynolds * (1 + 0.1935 * reynolds**0.6305)
    drags = [
        bench.run(
            f"sphere --reynolds {reynolds} --size {12 * cells}x{width * cells}x{width * cells}",
            f"--set=domain.size=[12, {width}, {width}]",
            "--set=body.sphere.diameter=1",
            *(["--time=12"] if bench.is_quick else []),
        )["drag_coefficient"]
        for width in widths
    ]
    unblocked = float(np.polyfit(1 / np.square(widths), drags, 1)[1])
    raw = " and ".join(f"{drag:.4f} in {width}" for drag, width in zip(drags, widths, strict=True))
    what = f"Sphere, Re {reynolds}: drag after blockage, from {raw} diameters"
    yield Finding(what, unblocked, expected, 0.05)


MESH_VOLUMES = {
    "HalfDonut_ascii": 2.343149,
    "HalfDonut_binary": 2.343149,
    "angle_block": 1.145523,
    "unit_sphere": 4.152741,
}


def meshes(bench: Bench) -> Iterator[Finding]:
    """Each is turned, so that its faces do not lie along the cells'."""
    cells = 128 if bench.is_quick else 256
    case = bench.folder / "mesh.toml"
    case.write_text(
        f"domain = {{ size = [8, 8, 8], origin = [-4, -4, -4], cells = {cells} }}\n"
        "fluid.reynolds = 1\nreference.speed = 1\nbody.mesh.rotation = [10, 20, 30]\n"
    )
    for name, volume in MESH_VOLUMES.items():
        mesh = f"body.mesh.file={json.dumps(str(bench.data / name) + '.stl', ensure_ascii=False)}"
        (body,) = bench.run("--dry-run --set", mesh, str(case))["bodies"]
        yield Finding(
            f"{name}.stl: volume of {body['cells']:,} cells", body["voxel_volume"], volume, 0.01
        )


STUDIES = {
    study.__name__: study
    for study in [convergence, mass, cavity, steady_cylinder, shedding_cylinder, sphere, meshes]
}
NEED_DATA = {"cavity", "steady_cylinder", "shedding_cylinder", "meshes"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"default: all of {', '.join(STUDIES)}")
    parser.add_argument("--quern", type=Path, default=ROOT / "build/bin/quern")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/flow")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--quick", action="store_true", help="coarser, as the tests run them")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"there is no study {', '.join(sorted(unknown))}")

    def quern(words: list[str]) -> dict[str, Any]:
        command = [options.quern, *words, "--device", options.device, "--json", "--quiet"]
        return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))

    print("| Quantity | quern | Expected | Error | Bound |\n|---|---|---|---|---|")
    all_hold = True
    for name in options.studies or STUDIES:
        if name in NEED_DATA and not options.data.is_dir():
            print(f"skipped {name}: there is no folder {options.data}", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(quern, Path(folder), options.data.absolute(), options.quick)
            for finding in STUDIES[name](bench):
                print(finding.row(), flush=True)
                all_hold &= finding.holds
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
