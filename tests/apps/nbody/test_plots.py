"""What the picture of `quern nbody --plot` shows."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

SVG = "{http://www.w3.org/2000/svg}"
BLUE, ORANGE = "#0072b2", "#e69f00"


def picture(quern, table, flags):
    Path("in.csv").write_text(table)
    quern(f"nbody in.csv {flags} --plot p.svg")
    return ElementTree.parse("p.svg").getroot()


def track(root, colour):
    """The points of that colour's paths, about the dot of the first body."""
    data = " ".join(p.get("d") for p in root.iter(SVG + "path") if p.get("stroke") == colour)
    points = np.array(re.findall(r"(-?\d+\.\d) (-?\d+\.\d)", data), float)
    first = next(dot for dot in root.iter(SVG + "circle") if dot.get("fill") == BLUE)
    return (points - [float(first.get("cx")), float(first.get("cy"))]) @ [1, 1j]


def test_a_tilted_circle_that_is_seen_twice_in_each_turn_is_drawn_whole_and_round(quern):
    flags = f"--integrator wisdom-holman --dt {np.pi / 10} --steps 20000"
    root = picture(quern, "name,m,a,inc\nstar,1,,\nplanet,1e-9,1,40\n", flags)
    ring = track(root, ORANGE)
    assert abs(ring).min() > 200
    assert np.ptp(abs(ring)) < 1
    assert np.diff(np.sort(np.angle(ring))).max() < 0.05
    assert "tilted by 40°" in " ".join(root.itertext())


def test_a_body_that_leaves_moves_neither_the_scale_nor_the_centre(quern):
    table = "name,m,a,e,omega\nstar,1,,,\nplanet,1e-9,1,0,0\nrogue,1e-3,-1,4,180\n"
    root = picture(quern, table, "--integrator radau15 --time 3000")
    ring = abs(track(root, ORANGE))
    assert ring.min() > 40
    assert np.median(ring) < 1.05 * ring.min()
    assert "leaves the picture" in " ".join(root.itertext())


def test_the_density_of_an_even_sheet_has_its_shade_on_the_colour_bar(quern):
    x, y = np.random.default_rng(1).random((2, 3000))
    table = "m,x,y,z,vx,vy,vz\n" + "".join(
        f"0.01,{a},{b},0,0,0,0\n" for a, b in zip(x, y, strict=True)
    )
    root = picture(quern, table, "--softening 0.1 --dt 0.001 --steps 0")
    paths = list(root.iter(SVG + "path"))
    areas = {
        p.get("stroke"): sum(map(int, re.findall(r"h(\d+)", p.get("d"))))
        for p in paths
        if len(p.keys()) == 2
    }
    usual = max(areas, key=areas.get)
    shade = next(p for p in paths if p.get("stroke") == usual and p.get("stroke-width") == "12")
    left, width = map(float, re.match(r"M(\S+) \S+l(\S+)", shade.get("d")).groups())
    at = {
        text.text: float(text.get("x"))
        for text in root.iter(SVG + "text")
        if text.get("y") == "456.0"
    }
    density = 10 ** ((left + width / 2 - at["1"]) / (at["1e1"] - at["1"]))
    assert 24 < density < 37
