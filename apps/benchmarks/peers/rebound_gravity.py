"""Times one force evaluation by REBOUND: direct, or with THETA by its tree, building included.

Usage: rebound_gravity.py POSITIONS MASSES SOFTENING ACCELERATIONS [THETA].
The files hold raw doubles.
"""

import ctypes
import importlib
import sys
import time
from array import array
from pathlib import Path


def main() -> None:
    # Imported by name, since REBOUND has no type annotations.
    rebound = importlib.import_module("rebound")
    positions, masses = (array("d", Path(name).read_bytes()) for name in sys.argv[1:3])

    simulation = rebound.Simulation()
    # The fastest of its direct sums: each pair once, without compensated summation.
    simulation.gravity = "basic"
    if len(sys.argv) > 5:
        simulation.root_size = 2.001 * max(map(abs, positions))
        simulation.gravity = "tree"
        simulation.opening_angle2 = float(sys.argv[5]) ** 2
    simulation.softening = float(sys.argv[3])
    for i, mass in enumerate(masses):
        x, y, z = positions[3 * i : 3 * i + 3]
        simulation.add(rebound.Particle(m=mass, x=x, y=y, z=z))

    start = time.perf_counter()
    rebound.clibrebound.reb_simulation_update_acceleration(ctypes.byref(simulation))
    seconds = time.perf_counter() - start

    parts = (part for body in simulation.particles for part in (body.ax, body.ay, body.az))
    Path(sys.argv[4]).write_bytes(array("d", parts).tobytes())
    print("seconds:", seconds)


if __name__ == "__main__":
    main()
