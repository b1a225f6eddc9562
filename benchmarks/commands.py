"""Times `--help`, and the simulator in virtual time: python benchmarks/commands.py"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np

from gaitgate.edges.recordings import read_walk
from gaitgate.simulator.bench.building import WALKS
from gaitgate.simulator.runs import play_virtual
from gaitgate.simulator.scenario import Scenario, SimulatedResident, Walk


def replay_speed(minutes: int, folder: Path) -> float:
    """One phone that walks all the time. Enrolling, reading and setting up are included."""
    walk, path = read_walk(WALKS / "a-later.csv"), folder / f"{minutes}.csv"
    # Each minute at another pace, or all but the first would be dismissed as a replay.
    paces = np.random.default_rng(0).uniform(0.9, 1.1, minutes)
    t = np.repeat(paces / 50, len(walk)).cumsum()
    rows = np.column_stack([t, np.tile(walk.acc, (minutes, 1))])
    np.savetxt(path, rows, "%.4f", ",", header="t,ax,ay,az", comments="")
    scenario = Scenario(
        residents={"owner": SimulatedResident(enrol=[WALKS / "a-first.csv"])},
        walks=[Walk(at=0, phone="owner", recording=path, toward="front")],
        expect=[],
    )
    start = time.perf_counter()
    play_virtual(scenario)
    return float(t[-1] / (time.perf_counter() - start))


if __name__ == "__main__":
    command = [str(Path(sys.executable).with_name("gaitgate")), "--help"]
    times = repeat(lambda: subprocess.run(command, capture_output=True), number=1, repeat=15)
    print(f"--help: {median(times):.3f} s")
    with TemporaryDirectory() as scratch:
        for minutes in (6, 60):
            speed = replay_speed(minutes, Path(scratch))
            print(f"replay of {minutes} minutes: {speed:.0f} times real time")
