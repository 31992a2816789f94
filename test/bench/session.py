#!/usr/bin/env python3
"""Times cells of ferry-repl beside NVRTC, and its start beside clang-repl's. Only on a GPU does a
cell go as far as a cubin. Usage: session.py PREFIX [ARCHITECTURE]"""

import ctypes
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import CUDA, PREFIX, argument, heading, row

ARCHITECTURE = argument(2, "sm_90")
NVRTC = ctypes.CDLL(f"{CUDA}/lib64/libnvrtc.so")
FOLDER = tempfile.TemporaryDirectory()
REPL = [f"{PREFIX}/bin/ferry-repl", f"--cache={FOLDER.name}"]
ROUNDS = 15

SAXPY = """__global__ void saxpy@(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i] + @;
}"""
CUB = "#include <cub/block/block_reduce.cuh>\n"
REDUCE = """__global__ void reduce@(const int *in, int *out) {
  using Reduce = cub::BlockReduce<int, 256>;
  __shared__ Reduce::TempStorage scratch;
  int sum = Reduce(scratch).Sum(in[threadIdx.x] + @);
  if (!threadIdx.x) *out = sum;
}"""
THRUST = [
    "#include <thrust/device_vector.h>",
    "#include <thrust/sort.h>",
    "thrust::device_vector<int> numbers(1000, 1);",
    "thrust::sort(numbers.begin(), numbers.end());",
]


class Session:
    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(REPL, stdin=pipe, stderr=pipe, text=True)
        self.cell("%time\nint first;")

    def cell(self, code: str) -> float:
        """Milliseconds to compile it."""
        assert self.process.stdin and self.process.stderr
        print(code, file=self.process.stdin, flush=True)
        line = self.process.stderr.readline()
        assert line.startswith("compiled in"), line
        return float(line.split()[2])

    def mebibytes(self) -> float:
        """Of the compiler's process and the runner's together."""
        children = subprocess.check_output(["pgrep", "-P", str(self.process.pid)], text=True)
        status = "".join(Path(f"/proc/{each}/status").read_text() for each in children.split())
        return sum(map(int, re.findall(r"VmRSS:\s*(\d+)", status))) / 1024

    def restart(self) -> float:
        """Milliseconds from a cell that crashes until the session is ready again."""
        assert self.process.stdin and self.process.stderr
        start = time.perf_counter()
        print("abort();", file=self.process.stdin, flush=True)
        while "started anew" not in (line := self.process.stderr.readline()):
            assert line and "initializer" not in line, line
        return 1000 * (time.perf_counter() - start)


def nvrtc(code: str, *more: str) -> float:
    words = [f"-arch={ARCHITECTURE}", f"-I{CUDA}/include", f"-I{CUDA}/include/cccl", *more]
    options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    program = ctypes.c_void_p()
    start = time.perf_counter()
    NVRTC.nvrtcCreateProgram(ctypes.byref(program), code.encode(), b"cell.cu", 0, None, None)
    status = NVRTC.nvrtcCompileProgram(program, len(words), options)
    spent = time.perf_counter() - start
    NVRTC.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, status
    return 1000 * spent


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    ours, theirs = (statistics.median(column) for column in zip(*pairs))
    row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")


def numbered(kernel: str, count: int) -> list[str]:
    return [kernel.replace("@", str(number)) for number in range(count)]


def start_up(command: list[str], cell: bytes = b"int one = 1;\n") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=cell, check=True, capture_output=True, timeout=60)
    return 1000 * (time.perf_counter() - start)


def toolkit_with_lib() -> Path:
    """clang-repl looks for libcudart in lib/, where a toolkit has lib64/."""
    root = Path(FOLDER.name, "cuda")
    root.mkdir()
    for name in ("bin", "include", "nvvm", "lib64", "lib"):
        (root / name).symlink_to(Path(CUDA, "lib64" if name == "lib" else name))
    return root


def main() -> None:
    heading("work; baseline", "Ferry, ms", "baseline, ms", "ratio")
    session = Session()
    cells = numbered(SAXPY, ROUNDS + 1)
    report("a saxpy cell; NVRTC", [(session.cell(c), nvrtc(c, "--no-cache")) for c in cells][1:])
    session.cell(CUB.strip())
    cached = ["--no-cache", "--pch", f"--pch-dir={FOLDER.name}"]
    pairs = [(session.cell(c), nvrtc(CUB + c, *cached)) for c in numbered(REDUCE, ROUNDS + 1)]
    report("a further `cub::BlockReduce` kernel; NVRTC `--pch`", pairs[1:])

    old, young = Session(), Session()
    cells = numbered(SAXPY, 1000 + ROUNDS)
    sizes = []
    for number, cell in enumerate(cells[:1000], 1):
        old.cell(cell)
        if number in (10, 500, 1000):
            sizes.append(f"{old.mebibytes():.0f}")
    for cell in cells[:3]:
        young.cell(cell)
    report("cell 1,000; cell 10", [(old.cell(c), young.cell(c)) for c in cells[1000:]])

    for cell in THRUST:
        young.cell(cell)
    allocates = b"int *one; cudaMalloc(&one, 4);\n"
    report(
        "a restart with Thrust; a start that allocates",
        [(young.restart(), start_up(REPL, allocates)) for _ in range(5)],
    )

    if peer := shutil.which("clang-repl-22"):
        theirs = [
            peer,
            "--cuda",
            f"--cuda-path={toolkit_with_lib()}",
            f"--offload-arch={ARCHITECTURE}",
        ]
        report(
            "start-up; `clang-repl --cuda`", [(start_up(REPL), start_up(theirs)) for _ in range(5)]
        )
    print(f"\nAfter 10, 500 and 1,000 cells the session holds {', '.join(sizes)} MiB.")


main()
