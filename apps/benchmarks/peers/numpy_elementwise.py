"""Times element-wise jobs in NumPy, with every result and temporary allocated beforehand.

Usage: numpy_elementwise.py f32|f64 SIZE CALLS TRIALS. It prints each job's best seconds for a call,
and the mean magnitude of its result.
"""

import importlib
import sys
import timeit

PERIOD = 1021


def main() -> None:
    # Imported by name, since the linters run without them.
    np, special = (importlib.import_module(name) for name in ("numpy", "scipy.special"))
    dtype = {"f32": np.float32, "f64": np.float64}[sys.argv[1]]
    size, calls, trials = map(int, sys.argv[2:5])
    a, b, c, d, e = (
        np.resize((np.arange(PERIOD) * step % PERIOD / 128 - 4).astype(dtype), size)
        for step in (101, 203, 305, 407, 509)
    )
    y, spare = np.ones_like(a), np.ones_like(a)

    def expression() -> None:
        np.multiply(a, b, y)
        np.multiply(c, d, spare)
        np.add(y, spare, y)
        np.subtract(y, e, y)

    def gelu() -> None:
        np.multiply(a, 0.5**0.5, y)
        special.erf(y, y)
        np.add(y, 1, y)
        np.multiply(y, a, y)
        np.multiply(y, 0.5, y)

    jobs = {
        "a*b + c*d - e": expression,
        "a + b": lambda: np.add(a, b, y),
        "exp": lambda: np.exp(a, y),
        "tanh": lambda: np.tanh(a, y),
        "GELU": gelu,
    }
    for name, job in jobs.items():
        print(f"seconds of {name}:", min(timeit.repeat(job, number=calls, repeat=trials)) / calls)
        print(f"mean of {name}:", np.abs(y, y).mean(dtype=np.float64))


if __name__ == "__main__":
    main()
