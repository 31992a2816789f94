#!/usr/bin/env python3
"""Times Clang with and without the plugin. Usage: compile_time.py PREFIX [ROUNDS]"""

import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import CUDA, PREFIX, argument, heading, row

PLAIN = "__global__ void k(float *p) { p[threadIdx.x] *= 2; }\nvoid f(float *p) { k<<<1, 1>>>(p); }"
NOISE = """#include <cmath>
%s
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>
%s
__global__ void k(float *p) { *p = stb_perlin_fbm_noise3(*p, 1, 2, 2, 0.5f, 4); }"""
PRAGMA = "#pragma clang force_cuda_host_device "


def seconds(source: str, flags: list[str]) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.cu").write_text(source)
        command = [
            "clang++-22",
            f"--cuda-path={CUDA}",
            "--offload-arch=sm_90",
            "-O2",
            "-w",
            "-c",
            "input.cu",
            *flags,
        ]
        before = spent()
        subprocess.run(command, cwd=folder, check=True)
    return spent() - before


def compare(name: str, ours: tuple[str, list[str]], theirs: tuple[str, list[str]]) -> None:
    rounds = int(argument(2, "11"))
    pairs = [(seconds(*ours), seconds(*theirs)) for _ in range(rounds)]
    first, second = (statistics.median(side) for side in zip(*pairs))
    row(name, f"{first:.2f}", f"{second:.2f}", f"{first / second:.2f}")


if __name__ == "__main__":
    plugin = [f"-fplugin={PREFIX}/lib/FerryClang.so"]
    heading("work; baseline", "Ferry, s", "baseline, s", "ratio")
    compare("a file that needs nothing; stock Clang", (PLAIN, plugin), (PLAIN, []))
    compare(
        "stb_perlin as it is; annotated by hand",
        (NOISE % ("", ""), plugin),
        (NOISE % (PRAGMA + "begin", PRAGMA + "end"), plugin),
    )
