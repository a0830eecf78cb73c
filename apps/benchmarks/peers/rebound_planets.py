"""Integrates planets by REBOUND, once for each line of input, and answers with the seconds.

Usage: rebound_planets.py BODIES G STATES. BODIES holds a mass, a position and a velocity for each
body, as raw doubles, and STATES gets the same after each interval. A line holds the integrator, the
kernel of WHFast, the number of intervals, their length, and the steps of WHFast in each.
"""

import importlib
import sys
import time
from array import array
from pathlib import Path
from typing import Any

COLUMNS = ("m", "x", "y", "z", "vx", "vy", "vz")


def new_simulation(bodies: "array[float]", gravitational_constant: float) -> Any:
    # Imported by name, since REBOUND has no type annotations.
    simulation = importlib.import_module("rebound").Simulation()
    simulation.G = gravitational_constant
    for i in range(0, len(bodies), len(COLUMNS)):
        simulation.add(**dict(zip(COLUMNS, bodies[i : i + len(COLUMNS)], strict=True)))
    simulation.N_active = sum(mass > 0 for mass in bodies[:: len(COLUMNS)])
    return simulation


def run(simulation: Any, line: str, states: "array[float]") -> float:
    integrator, kernel, intervals, length, steps = line.split()
    simulation.integrator = integrator
    simulation.dt = float(length) / int(steps)
    if integrator == "whfast":
        simulation.integrator.safe_mode = 0
        simulation.integrator.keep_unsynchronized = 1
        simulation.integrator.corrector = 11 if kernel == "default" else 17
        simulation.integrator.kernel = kernel
    seconds = 0.0
    for interval in range(1, int(intervals) + 1):
        start = time.perf_counter()
        if integrator == "whfast":
            simulation.steps(int(steps))
            simulation.synchronize()
        else:
            simulation.integrate(interval * float(length))
        seconds += time.perf_counter() - start
        states.extend(getattr(body, name) for body in simulation.particles for name in COLUMNS)
    return seconds


def main() -> None:
    bodies = array("d", Path(sys.argv[1]).read_bytes())
    for line in sys.stdin:
        states = array("d")
        seconds = run(new_simulation(bodies, float(sys.argv[2])), line, states)
        Path(sys.argv[3]).write_bytes(states.tobytes())
        print("seconds:", seconds, flush=True)


if __name__ == "__main__":
    main()
