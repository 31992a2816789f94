#!/usr/bin/env python3
"""Times kernels with [[ferry::specialize]] on a GPU, beside constexpr values, nvcc and NVRTC.
Usage: specialize.py PREFIX [ARCHITECTURE]"""

import math
import os
import subprocess
import tempfile
from collections import defaultdict
from statistics import geometric_mean, median

from harness import CUDA, HERE, PREFIX, argument, heading, row

ARCHITECTURE = argument(2, "sm_90")
COMMON = ["-w", "-std=c++17", f"-I{HERE}/../Inputs", f"{HERE}/specialize.cu", "-ldl"]
CLANG = [
    "clang++-22",
    f"--config={PREFIX}/share/ferry/gpu.cfg",
    *(f"--offload-arch={ARCHITECTURE}", f'-DARCHITECTURE="{ARCHITECTURE}"', "-O3", *COMMON),
]
NVVM = "-fplugin-arg-ferry-backend=nvvm"
BUILDS = {
    "marked": [*CLANG, "-DFORM=MARKED"],
    "constant": [*CLANG, "-DFORM=CONSTANT"],
    "marked-nvvm": [*CLANG, "-DFORM=MARKED", NVVM],
    "constant-nvvm": [*CLANG, "-DFORM=CONSTANT", NVVM],
    "nvcc": [f"{CUDA}/bin/nvcc", f"-arch={ARCHITECTURE}", "-O3", "-DFORM=ARGUMENT", *COMMON],
}
RUNS = 5
Results = dict[str, list[list[float]]]


def run(results: Results, *command: str, cache: str = "") -> Results:
    # Otherwise NVRTC finds its earlier results in the driver's cache.
    settings = {**os.environ, "FERRY_CACHE": cache, "CUDA_CACHE_DISABLE": "1"}
    for line in subprocess.check_output(command, text=True, env=settings).splitlines():
        name, *numbers = line.split("\t")
        results[name].append([float(number) for number in numbers])
    return results


def kernels(scratch: str) -> None:
    results: dict[str, Results] = {build: defaultdict(list) for build in BUILDS}
    for _ in range(2):
        for build in BUILDS:
            run(results[build], f"{scratch}/{build}", "kernels")
    heading(
        *("kernel", "marked, µs", "to `constexpr`", "nvcc, µs", "speed-up"),
        *("with libNVVM, µs", "to `constexpr`"),
    )
    gains = []
    for name, [[_, expected], *_] in results["nvcc"].items():
        time = {build: min(results[build][name])[0] for build in BUILDS}
        for build in BUILDS:
            if not math.isclose(results[build][name][0][1], expected, rel_tol=1e-4):
                raise SystemExit(f"{name} gives another result as '{build}'")
        gains.append(time["nvcc"] / time["marked"])
        row(
            *(name, f"{time['marked']:.1f}", f"{time['marked'] / time['constant']:.2f}"),
            *(f"{time['nvcc']:.1f}", f"{gains[-1]:.2f}", f"{time['marked-nvvm']:.1f}"),
            f"{time['marked-nvvm'] / time['constant-nvvm']:.2f}",
        )
    row("geometric mean", "", "", "", f"{geometric_mean(gains):.2f}", "", "")


def launches(program: str) -> None:
    heading("launch with", "µs", "plain, µs", "ratio")
    for name, [[ours, theirs]] in run(defaultdict(list), program, "launches").items():
        row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


def first_launches(program: str, scratch: str) -> None:
    new, cached, nvrtc = (defaultdict[str, list[list[float]]](list) for _ in range(3))
    for number in range(RUNS):
        run(new, program, "first", cache=f"{scratch}/cache{number}")
        run(cached, program, "first", cache=f"{scratch}/cache{number}")
        run(nvrtc, program, "first", f"{HERE}/specialize.h")
    heading(
        *("first launch", "NVRTC, ms", "new values, ms", "speed-up"),
        *("from the cache, ms", "speed-up"),
    )

    def show(title: str, name: str, step: int) -> None:
        theirs, *ours = (
            median(time for [time] in each[name][::step]) for each in (nvrtc, new, cached)
        )
        cells = (cell for time in ours for cell in (f"{time:.3g}", f"{theirs / time:.3g}"))
        row(title, f"{theirs:.1f}", *cells)

    for name in new:
        show(name, name, 1)
    first = next(iter(new))
    show(f"{first}, first in its process", first, len(new[first]) // RUNS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compilers = [
            subprocess.Popen([*command, "-o", f"{folder}/{build}"])
            for build, command in BUILDS.items()
        ]
        if [compiler for compiler in compilers if compiler.wait()]:
            raise SystemExit("a build has failed")
        kernels(folder)
        launches(f"{folder}/marked")
        first_launches(f"{folder}/marked", folder)
