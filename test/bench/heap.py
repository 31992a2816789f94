#!/usr/bin/env python3
"""Times launches with heap.cfg on a GPU, each beside its baseline: the same arrays as spans, a
switch by hand, and copying the map on the host. Usage: heap.py PREFIX [ARCHITECTURE]"""

import os
import subprocess
import tempfile

from harness import heading, heap_command, ratio_row

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*heap_command("heap.cu"), "-o", f"{scratch}/heap"], check=True)
        # Each launch is to carry its data. resident.py has the cost of those that need not.
        settings = {**os.environ, "FERRY_RESIDENT": "0"}
        printed = subprocess.check_output([f"{scratch}/heap"], env=settings, text=True, timeout=300)
    heading("work", "Ferry", "baseline", "ratio")
    for line in printed.splitlines():
        name, ours, theirs = line.split("\t")
        ratio_row(name, float(ours), float(theirs))
