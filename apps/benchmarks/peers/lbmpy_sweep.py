"""Times lbmpy's bare D3Q19 kernel: two relaxation times, f32, in place, with no boundaries.

Usage: lbmpy_sweep.py SIDE VISCOSITY THREADS START END. START holds the populations of a cube, less
their weights, as raw floats in the order z, y, x, direction. A line of input is one of:

    time PATTERN STEPS    answers with the seconds that these steps take
    flow PATTERN STEPS    takes them from START, and writes each cell's density less 1 and velocity
                          to END. With no boundaries, cells within STEPS of a side are wrong.
"""

import functools
import importlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

# Imported by name, since lbmpy is not installed where the types are checked.
lbmpy = importlib.import_module("lbmpy")
streaming = importlib.import_module("lbmpy.advanced_streaming.utility")
pystencils = importlib.import_module("pystencils")

PAIRS = ("+00", "0+0", "00+", "++0", "+-0", "+0+", "+0-", "0++", "0+-")
STEPS = [(0, 0, 0)] + [
    tuple(sign * ("-0+".index(each) - 1) for each in pair) for pair in PAIRS for sign in (1, -1)
]
STENCIL = lbmpy.LBStencil(lbmpy.Stencil.D3Q19)


def widest_target() -> Any:
    flags = Path("/proc/cpuinfo").read_text().split()
    targets = {"avx512f": "X86_AVX512", "avx2": "X86_AVX", "sse4_2": "X86_SSE"}
    found = (target for flag, target in targets.items() if flag in flags)
    return getattr(pystencils.Target, next(found, "ARM_NEON"))


def padded_populations(side: int) -> Any:
    """Indexed x, y, z, direction. Rows are aligned, and directions lie in different cache sets."""
    row = -(-(side + 2) // 16) * 16
    plane = row * (side + 2)
    direction = -(-plane * (side + 2) // 1024) * 1024 + 48
    memory = np.zeros(len(STEPS) * direction + 32, np.float32)
    first = -(memory.ctypes.data // 4 + 1) % 16
    strides = [4 * each for each in (1, row, plane, direction)]
    return np.lib.stride_tricks.as_strided(memory[first:], (side + 2,) * 3 + (len(STEPS),), strides)


class Cube:
    def __init__(self, side: int, viscosity: float, threads: int) -> None:
        self.side = side
        self.time = 3 * viscosity + 0.5
        self.threads = threads
        self.populations = padded_populations(side)
        self.field = pystencils.Field.create_from_numpy_array(
            "src", self.populations, index_dimensions=1
        )
        self.kernels = functools.cache(self.compile)

    def compile(self, pattern: str) -> list[Any]:
        config = pystencils.CreateKernelConfig(target=widest_target(), default_dtype="float32")
        config.cpu.openmp.enable = True
        config.cpu.openmp.num_threads = self.threads
        config.cpu.vectorize.enable = True
        config.cpu.vectorize.assume_inner_stride_one = True
        return [
            lbmpy.create_lb_function(
                lbm_config=lbmpy.LBMConfig(
                    stencil=STENCIL,
                    method=lbmpy.Method.TRT,
                    relaxation_rates=[1 / self.time, 1 / (3 / 16 / (self.time - 0.5) + 0.5)],
                    continuous_equilibrium=False,
                    streaming_pattern=pattern,
                    timestep=timestep,
                ),
                lbm_optimisation=lbmpy.LBMOptimisation(symbolic_field=self.field, cse_global=True),
                config=config,
            )
            for timestep in streaming.get_timesteps(pattern)
        ]

    def advance(self, pattern: str, steps: int) -> float:
        kernels = self.kernels(pattern)
        start = time.perf_counter()
        for step in range(steps):
            kernels[step % 2](src=self.populations)
        return time.perf_counter() - start

    def arriving(self, pattern: str) -> list[Any]:
        """Views of what an even step reads, indexed z, y, x, in quern's order of directions."""
        accessor = streaming.get_accessor(pattern, streaming.get_timesteps(pattern)[0])
        accesses = accessor.read(self.field, STENCIL)
        views = []
        for step in STEPS:
            access = accesses[STENCIL.index(step)]
            cells = tuple(slice(1 + int(by), 1 + int(by) + self.side) for by in access.offsets)
            views.append(self.populations[(*cells, int(access.index[0]))].T)
        return views

    def flow(self, pattern: str, steps: int, start_file: str, end_file: str) -> float:
        start = np.fromfile(start_file, np.float32).reshape((self.side,) * 3 + (len(STEPS),))
        for direction, view in enumerate(self.arriving(pattern)):
            view[...] = start[..., direction]
        seconds = self.advance(pattern, steps)
        moments = np.array([(1, *step) for step in STEPS], np.float32)
        (np.stack(self.arriving(pattern), axis=-1) @ moments).tofile(end_file)
        return seconds


def main() -> None:
    cube = Cube(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
    for line in sys.stdin:
        job, pattern, steps = line.split()
        if job == "flow":
            seconds = cube.flow(pattern, int(steps), sys.argv[4], sys.argv[5])
        else:
            seconds = cube.advance(pattern, int(steps))
        print("seconds:", seconds, flush=True)


if __name__ == "__main__":
    main()
