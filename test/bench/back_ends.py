#!/usr/bin/env python3
"""Times kernels.cu on a GPU, built by nvcc, by Ferry with libNVVM, and by Clang's back end
with ptxas and in memory, then the lowering against libNVVM itself. Usage: back_ends.py PREFIX [ARCHITECTURE]"""

import re
import statistics
import subprocess
import sys
import tempfile

from harness import CUDA, HERE, PREFIX, argument, heading, row

ARCHITECTURE = argument(2, "sm_90")
COMMON = ["-O3", "-w", "-std=c++17", f"-I{HERE}/../Inputs", f"-I{CUDA}/include/cccl"]
CLANG = [
    "clang++-22",
    f"--config={PREFIX}/share/ferry/gpu.cfg",
    f"--offload-arch={ARCHITECTURE}",
    *COMMON,
]
NVVM = [*CLANG, "-fplugin-arg-ferry-backend=nvvm"]
IN_MEMORY = [*CLANG, "--cuda-host-only", f"-fplugin-arg-ferry-in-memory={ARCHITECTURE}"]
COMPILERS = [[f"{CUDA}/bin/nvcc", f"-arch={ARCHITECTURE}", *COMMON], NVVM, CLANG, IN_MEMORY]


def figures(command: list[str]) -> dict[str, float]:
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    found = re.findall(r"([^:\n]+): ([\d.]+)", done.stdout + done.stderr)
    return {name.strip(): float(value) for name, value in found}


def time_kernels(folder: str) -> None:
    programs = [f"{folder}/{index}" for index in range(len(COMPILERS))]
    builds = [
        subprocess.Popen([*c, f"{HERE}/kernels.cu", "-o", p]) for c, p in zip(COMPILERS, programs)
    ]
    if sum(build.wait() != 0 for build in builds):
        sys.exit(1)
    rounds = [[figures([program]) for program in programs] for _ in range(2)]
    heading("kernel", "nvcc, µs", "Ferry with libNVVM", "Clang's back end", "the same in memory")
    ratios = []
    for name in rounds[0][0]:
        nvcc, *others = (min(run[name] for run in runs) for runs in zip(*rounds))
        ratios.append([other / nvcc for other in others])
        row(name, f"{nvcc:.1f}", *(f"{ratio:.2f}" for ratio in ratios[-1]))
    means = [f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios)]
    row("geometric mean", "", *means)


def time_lowering(folder: str) -> None:
    modules: dict[str, str] = {}
    for name, source in [
        ("kernels.cu", "kernels.cu"),
        ("Thrust, CUB and WMMA", "../execution/nvvm/libraries.cu"),
    ]:
        modules[name] = f"{folder}/{len(modules)}.bc"
        subprocess.run(
            [
                *NVVM,
                "--cuda-device-only",
                "-emit-llvm",
                "-c",
                f"{HERE}/{source}",
                "-o",
                modules[name],
            ],
            check=True,
        )
    for count in (10, 100):
        name = f"{count} random programs"
        modules[name] = f"{folder}/{count}.ll"
        with open(modules[name], "w") as file:
            subprocess.run(
                [
                    sys.executable,
                    HERE / "../llvm-passes/nvvm/Inputs/programs.py",
                    "random",
                    "nvvm",
                    "1",
                    str(count),
                ],
                stdout=file,
                check=True,
            )
    heading("module", "lowering and writing, ms", "libNVVM, ms", "ratio")
    for name, path in modules.items():
        command = [
            f"{PREFIX}/bin/ferry-nvvm",
            "--time",
            f"--arch={ARCHITECTURE}",
            path,
            "-o",
            f"{path}.ptx",
        ]
        runs = [figures(command) for _ in range(3)]
        ours, theirs = (
            min(r["lowering"] + r["writing"] for r in runs),
            min(r["libNVVM"] for r in runs),
        )
        row(name, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_kernels(scratch)
        time_lowering(scratch)
