#!/usr/bin/env python3
"""Shows how launches and compilations grow with their size, and what memory a launch leaves held.

Usage: growth.py PREFIX [gpu|sim] [ARCHITECTURE] [DIVISOR]

A DIVISOR such as 10 makes every size that much smaller, for a quick trial."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import CUDA, HERE, PREFIX, argument, heading, row

DEVICE, ARCHITECTURE, DIVISOR = argument(2, "gpu"), argument(3, "sm_90"), argument(4, "1")
if DEVICE not in ("gpu", "sim") or not DIVISOR.isdecimal() or not 1 <= int(DIVISOR) <= 100:
    sys.exit(__doc__)
SECONDS = 300
COMPILER_BYTES = 8 << 30
STOCK = ["clang++-22", f"--cuda-path={CUDA}", f"--offload-arch={ARCHITECTURE}", "-O2", "-w"]
FERRY = [*STOCK, f"--config={PREFIX}/share/ferry/{DEVICE}.cfg"]
PLUGIN = f"-fplugin={PREFIX}/lib/FerryClang.so"
# Ferry's analysis runs at -O0 too, where the optimizer and the back end cannot hide its cost.
FRONT_END = ["--cuda-device-only", "-O0", "-emit-llvm", "-c"]
# Nor can the time that CUDA's headers take.
FRONT_END += [
    "-nocudainc",
    *(f"-D__{word}__=__attribute__(({word}))" for word in ("global", "device")),
]

Figure = float | None
failures = 0


class Run(NamedTuple):
    seconds: Figure = None
    # This is the peak of the largest process.
    mebibytes: Figure = None
    output: str | None = None


def run(command: list[str], memory: int | None = None) -> Run:
    """Runs a command under the time limit. Each field of the result is None if it fails."""
    global failures
    limit = ["prlimit", f"--as={memory}"] if memory else []
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["timeout", "--kill-after=5", str(SECONDS), *limit, *command],
            stdout=output,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status == 0:
            return Run(seconds, usage.ru_maxrss / 1024, output.read())
        failures += 1
        print(f"{command[0]} failed after {seconds:.0f} s. {errors.read(500)}", file=sys.stderr)
        return Run()


def compile_text(source: str, command: list[str]) -> Run:
    Path("input.cu").write_text(source)
    return run([*command, "-fno-crash-diagnostics", "input.cu", "-o", "output"], COMPILER_BYTES)


def scaled(size: int) -> int:
    return max(1, size // int(DIVISOR))


def sum_of(count: int) -> str:
    """Statements that add the variables up. One expression would be as deep as it is long."""
    return "int s = 0;\n" + "".join(f"s += v{i};\n" for i in range(count))


def build_program(variables: int) -> None:
    """Builds growth.cu with so many manual variables."""
    Path("manual.h").write_text(
        "".join(f"[[ferry::manual]] int v{i} = 1;\n" for i in range(variables))
        + f"int sum() {{ {sum_of(variables)} return s; }}\n"
        + f"void touchAll() {{ {''.join(f'ferry::touch(v{i});' for i in range(variables))} }}\n"
    )
    Path("growth").unlink(missing_ok=True)
    flags = ["-std=c++20", "-pthread", "-I.", f"-I{HERE}/../Inputs", "-o", "growth"]
    run([*FERRY, *flags, f"{HERE}/growth.cu"], COMPILER_BYTES)


def measure(work: str, size: int) -> Figure:
    output = run(["./growth", work, str(size)]).output
    return None if output is None else float(output)


def touches(count: int) -> Figure:
    build_program(count)
    return measure("touch", count)


def conditional_writes(count: int) -> Figure:
    writes = "".join(f"if (in[{i}] > {i}) results[{i}] = {i};\n" for i in range(count))
    source = (
        f"[[ferry::writeback]] int results[{count}];\n__global__ void k(int *in) {{ {writes} }}"
    )
    return compile_text(source, [*STOCK, PLUGIN, *FRONT_END]).seconds


def many_globals(count: int, in_function: bool) -> Figure:
    source = "".join(f"int v{i} = 1;\n" for i in range(count))
    if in_function:
        source += f"__attribute__((noinline)) int sum() {{ {sum_of(count)} return s; }}\n"
    body = "*out = sum();" if in_function else f"{sum_of(count)} *out = s;"
    source += f"__global__ void k(int *out) {{ {body} }}\nvoid f(int *out) {{ k<<<1, 1>>>(out); }}"
    return compile_text(source, [*FERRY, "-c"]).seconds


def call_tree(depth: int, qualifier: str) -> str:
    """Each function calls the one below it twice, so that there are 2**depth chains of calls."""
    lines = [f"{qualifier} int table[64];", "__device__ int f0(const int *p) { return *p; }"]
    lines += [
        f"__device__ int f{i}(const int *p) {{ return f{i - 1}(p) * 3 + f{i - 1}(p + 1); }}"
        for i in range(1, depth + 1)
    ]
    return "\n".join([*lines, f"__global__ void k(int *out) {{ *out = f{depth}(table); }}"])


def cell(figure: Figure, digits: int) -> str:
    return "failed" if figure is None else f"{figure:.{digits}f}"


def grow(name: str, size: int, cost: Callable[[int], Figure], digits: int = 2) -> None:
    size = scaled(size)
    small, large = cost(size), cost(size * 10)
    ratio = cell(large / small if small and large else None, 1)
    row(name, f"{size:,} and {size * 10:,}", cell(small, digits), cell(large, digits), ratio)


def main() -> None:
    heading("work", "sizes", "at 1×", "at 10×", "ratio")
    grow("`touch` on each variable, ms", 100, touches, digits=4)
    build_program(1)
    grow("a launch with views and pointers, ms", 4000, lambda n: measure("views", n))
    grow("a launch with row pointers, written back, ms", 2000, lambda n: measure("rows", n))
    grow("analyzing conditional writes, s", 500, conditional_writes)
    grow("building a kernel that reads globals, s", 500, lambda n: many_globals(n, False))
    grow("the same through a `noinline` function, s", 500, lambda n: many_globals(n, True))

    heading("call tree of fan-out 2", "Ferry, s", "Clang, s", "Ferry, MiB", "Clang, MiB")
    for depth in (12, 16):
        depth -= round(math.log2(int(DIVISOR)))
        ours = compile_text(call_tree(depth, ""), [*STOCK, PLUGIN, *FRONT_END])
        stock = compile_text(call_tree(depth, "__device__"), [*STOCK, *FRONT_END])
        times = cell(ours.seconds, 2), cell(stock.seconds, 2)
        row(f"depth {depth}", *times, cell(ours.mebibytes, 0), cell(stock.mebibytes, 0))

    # The simulator's device memory is host memory, so there these figures include it.
    heading("host memory that stays held after", "MiB")
    large, each = scaled(300), scaled(100)
    row(f"one launch with {large} MiB of nested vectors", cell(measure("held", large), 0))
    row(f"eight at once, with {each} MiB each", cell(measure("held-by-eight", each), 0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
    sys.exit(failures > 0)
