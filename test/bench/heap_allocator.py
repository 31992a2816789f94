#!/usr/bin/env python3
"""Compares allocating with libferry_heap to glibc alone, and times the library's lookups.

Usage: heap_allocator.py PREFIX"""

import os
import subprocess
import tempfile

from harness import HERE, PREFIX, heading, row

ROUNDS = 7
ALLOCATING = {
    "pairs": "`malloc`, then `free` at once, ns",
    "batches": "1,024 of `malloc`, then as many of `free`, ns a pair",
    "churn": "replacing one of 4,096 blocks at random, ns",
    "memory": "peak memory with two million blocks, MiB",
}
LOOKUPS = [
    ("each node of a `map` of ten million", "nodes", 10_000_000),
    ("the inside of a block of 4,000 bytes", "interior", 4000),
    ("the inside of a block of 1 GiB", "interior", 1 << 30),
    ("a static variable", "static", 1),
    ("a local variable", "stack", 64),
    ("a local variable, with over 16 KiB of frames", "stack", 20_000),
]


def measure(program: str, work: str, number: int) -> float:
    return float(subprocess.check_output([f"./{program}", work, str(number)]))


def main() -> None:
    build = ["clang++-22", "-O2", "-fno-builtin", "-pthread", f"-I{HERE}/../.."]
    build.append(f"{HERE}/heap_allocator.cpp")
    subprocess.check_call([*build, "-o", "glibc"])
    subprocess.check_call([*build, f"--config={PREFIX}/share/ferry/heap.cfg", "-o", "ferry"])

    heading("blocks of 8 to 256 bytes", "threads", "glibc", "with `heap.cfg`", "ratio")
    for work, title in ALLOCATING.items():
        for threads in (1, 16):
            # Taking turns lets a busy machine slow both alike.
            rounds = [
                (measure("glibc", work, threads), measure("ferry", work, threads))
                for _ in range(1 if work == "memory" else ROUNDS)
            ]
            alone, ours = min(pair[0] for pair in rounds), min(pair[1] for pair in rounds)
            row(title, threads, f"{alone:.1f}", f"{ours:.1f}", f"{ours / alone:.2f}")

    heading("finding the extent of", "ns")
    for title, work, number in LOOKUPS:
        row(title, f"{measure('ferry', work, number):.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
