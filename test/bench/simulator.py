#!/usr/bin/env python3
"""Times whole programs on the simulator, with and without the search for races.
Usage: simulator.py PREFIX"""

import os
import subprocess
import tempfile
import time

from harness import HERE, PREFIX, heading, row

CLANG = [
    "clang++-22",
    f"--config={PREFIX}/share/ferry/sim.cfg",
    *("--offload-arch=sm_90", "-w", "-std=c++17", f"-I{HERE}/../Inputs", f"{HERE}/simulator.cu"),
]
WORKLOADS = {"`thrust::sort`, 100,000 integers": "-DSORT", "tiled matrix product, 256²": "-USORT"}


def seconds(program: str, races: str) -> float:
    start = time.perf_counter()
    subprocess.run([program], check=True, env={**os.environ, "FERRY_SIM_RACES": races})
    return time.perf_counter() - start


if __name__ == "__main__":
    heading("program", "flag", "all checks, s", "without races, s")
    with tempfile.TemporaryDirectory() as scratch:
        for name, flag in WORKLOADS.items():
            for level in ("-O2", "-O0"):
                subprocess.run([*CLANG, flag, level, "-o", f"{scratch}/run"], check=True)
                best = (
                    min(seconds(f"{scratch}/run", races) for _ in range(3))
                    for races in ("error", "off")
                )
                row(name, f"`{level}`", *(f"{each:.1f}" for each in best))
