import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layering.py"


@pytest.mark.parametrize(
    ("source", "header", "spelling", "is_allowed"),
    [
        ("sdk/a.cpp", "core/include/quern/x.hpp", "quern/x.hpp", True),
        ("core/src/a.cpp", "sdk/include/quern/x.hpp", "quern/x.hpp", False),
        ("apps/quern/a.cpp", "plugins/cuda/x.hpp", "../../plugins/cuda/x.hpp", False),
        ("apps/quern/a.cpp", "core/src/runtime/x.hpp", "runtime/x.hpp", False),
        ("plugins/opencl/a.cpp", "plugins/cuda/x.hpp", "cuda/x.hpp", False),
        ("providers/nbody/a.cpp", "providers/dense/x.hpp", "dense/x.hpp", True),
        ("providers/dense/a.cpp", "providers/nbody/x.hpp", "nbody/x.hpp", False),
        ("providers/dense/a.cpp", "elsewhere/cblas.h", "cblas.h", False),
    ],
)
def test_the_layering_check_tells_allowed_includes_from_others(
    tmp_path, source, header, spelling, is_allowed
):
    for name, text in [(source, f"#include <{spelling}>\n"), (header, "")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert (result.returncode == 0) == is_allowed
    assert is_allowed or f"{source}:1" in result.stderr
