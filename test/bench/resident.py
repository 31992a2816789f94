#!/usr/bin/env python3
"""Times data that stays on a GPU, each beside its baseline: the same kernel on device memory,
cudaMemcpy, FERRY_RESIDENT=0, and few blocks. Usage: resident.py PREFIX [ARCHITECTURE]"""

import os
import statistics
import subprocess
import tempfile

from harness import heading, heap_command, ratio_row


def run(program: str, *words: str, resident: str = "1") -> list[list[str]]:
    settings = {**os.environ, "FERRY_RESIDENT": resident}
    done = subprocess.run(
        [program, *words], env=settings, capture_output=True, text=True, timeout=300, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return [line.split("\t") for line in done.stdout.splitlines()]


def main(program: str) -> None:
    subprocess.run([*heap_command("resident.cu"), "-o", program], check=True)
    heading("work", "Ferry", "baseline", "ratio")
    for name, ours, theirs in run(program):
        ratio_row(name, float(ours), float(theirs))
    for staying, copying in zip(run(program, "changes"), run(program, "changes", resident="0")):
        ratio_row(staying[0], float(staying[1]), float(copying[1]))
    # The cost of a launch differs from process to process, so these take turns.
    rounds = [[run(program, blocks)[0] for blocks in ("10000", "10")] for _ in range(3)]
    ratio_row(
        rounds[0][0][0], *(statistics.median(float(row[1]) for row in c) for c in zip(*rounds))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(f"{scratch}/resident")
