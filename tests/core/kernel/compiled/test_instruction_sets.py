"""The language's tests again, for the other compiler and the narrower instruction sets."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[4] / os.environ.get("QUERN_BUILD_DIR", "build") / "tests"
CLANG = "clang-19" if shutil.which("clang-19") else "clang"

if os.environ.get("QUERN_TEST_FULL"):
    SETTINGS = list(
        itertools.product(
            ["language", "cooperative", "random"],
            ["gcc", CLANG],
            ["baseline", "sse4", "avx2", "avx512"],
        )
    )
else:
    SETTINGS = [
        ("language", CLANG, "avx512"),
        ("language", "gcc", "baseline"),
        ("random", CLANG, "avx2"),
        ("random", "gcc", "sse4"),
    ]


@pytest.mark.parametrize(("suite", "compiler", "ceiling"), SETTINGS)
def test_compiled_kernels_are_right(suite, compiler, ceiling):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    cases = ["random programs give what the oracle gives"] if suite == "random" else []
    result = subprocess.run(
        [TESTS / f"test-{suite}", *cases],
        capture_output=True,
        text=True,
        env={
            **os.environ,
            "QUERN_CACHE_DIR": str(TESTS / "cache"),
            "QUERN_CC": compiler,
            "QUERN_SIMD": ceiling,
            "QUERN_TEST_DEVICES": "compiled",
        },
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "All tests passed" in result.stdout
