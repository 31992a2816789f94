#!/usr/bin/env python3
"""Times launches with heap.cfg on a GPU, each beside its baseline: the same arrays as spans, a
switch by hand, and copying the map on the host. Usage: heap.py PREFIX [ARCHITECTURE]"""

import subprocess
import tempfile

from harness import HERE, PREFIX, argument, heading, row

CLANG = [
    "clang++-22",
    *(f"--config={PREFIX}/share/ferry/{name}.cfg" for name in ("gpu", "heap")),
    f"--offload-arch={argument(2, 'sm_90')}",
    *("-O2", "-w", "-std=c++20", f"-I{HERE}/../Inputs", f"{HERE}/heap.cu"),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*CLANG, "-o", f"{scratch}/heap"], check=True)
        printed = subprocess.check_output([f"{scratch}/heap"], text=True, timeout=300)
    heading("work", "Ferry", "baseline", "ratio")
    for line in printed.splitlines():
        name, ours, theirs = line.split("\t")
        row(
            name, *(f"{float(x):.1f}" for x in (ours, theirs)), f"{float(ours) / float(theirs):.2f}"
        )
