"""The tree operations from the command line, against NumPy's direct sums."""

import numpy as np
import pytest


def save_clumps(dtype):
    generator = np.random.default_rng(11)
    centres = generator.normal(size=(6, 3)).repeat(250, axis=0)
    x = (centres + 0.2 * generator.normal(size=centres.shape)).astype(dtype)
    m = generator.uniform(0, 2, len(x)).astype(dtype)
    np.save("x.npy", x)
    np.save("m.npy", m)
    return x.astype("f8"), m.astype("f8")


def direct_sums(x, m, softening):
    d = x[None] - x[:, None]
    inverse = ((d**2).sum(axis=2) + softening**2 + np.diag(np.full(len(x), np.inf))) ** -0.5
    return {
        "accelerations": np.einsum("j,ij,ijk->ik", m, inverse**3, d),
        "potentials": -(inverse @ m)[:, None],
    }


@pytest.mark.parametrize(("dtype", "softening"), [("f8", 0.0), ("f4", 0.05)])
def test_the_trees_approach_the_direct_sums(quern, dtype, softening):
    x, m = save_clumps(dtype)
    for name, exact in direct_sums(x, m, softening).items():
        for theta, limit in [("", 1e-3), ("--set theta=0", 30 * np.finfo(dtype).eps)]:
            settings = f"--set G=3 --set softening={softening} {theta}"
            quern(f"run nbody.tree_{name} x.npy m.npy -o out.npy {settings}")
            result = np.load("out.npy")
            assert result.dtype == dtype
            errors = np.linalg.norm(result.reshape(exact.shape) / 3 - exact, axis=1)
            assert np.sqrt(np.mean((errors / np.linalg.norm(exact, axis=1)) ** 2)) < limit
