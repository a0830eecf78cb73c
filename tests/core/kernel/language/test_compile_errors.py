import os
import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_name("does_not_compile.txt")
INCLUDE = Path(__file__).parents[4] / "core/include"


def test_each_misuse_is_one_short_compile_error():
    result = subprocess.run(
        ["g++", "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", "-x", "c++", SOURCE],
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    )
    expected = re.findall(r";\s+// (.*)", SOURCE.read_text())
    assert len(re.findall(r": error: ", result.stderr)) == len(expected), result.stderr
    for words in expected:
        assert words in result.stderr
    assert len(result.stderr.splitlines()) < 15 * len(expected)


def test_the_header_raises_no_warning():
    program = """#include <quern/kernel.hpp>
    using namespace quern::kernel;
    const Kernel k{"k", {.group = {8}}, [](InOut<Line<float>> x, Int n) { x[n] += 1; }};
    void launch(quern::Tensor x) { k.over(1)(x, 0); }"""
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-fsyntax-only"]
    command = ["g++", "-std=c++20", *flags, f"-I{INCLUDE}", "-x", "c++", "-"]
    subprocess.run(command, input=program, text=True, check=True)
