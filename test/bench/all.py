#!/usr/bin/env python3
"""Prints every figure of docs/performance.md, under its heading there. Usage: all.py PREFIX

Without a GPU it leaves out those that need one, and says so. A session's cells then go only
as far as PTX."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import CUDA, HERE, PREFIX

SECTIONS = {
    "Launches and kernels": ["launches.py"],
    "The heap": ["heap_allocator.py", "heap.py"],
    "Resident data": ["resident.py"],
    "Parallel algorithms": ["parallel.py", "parallel_build.py"],
    "Specialization": ["specialize.py"],
    "Recursion": ["recursion.py"],
    "libNVVM": ["back_ends.py", "intrinsics.py", "drop_in.py"],
    "Compiling": ["builds.py", "compile_time.py"],
    "Growth": ["growth.py"],
    "Sessions": ["session.py"],
    "The simulator": ["simulator.py"],
}
NEED_A_GPU = [
    "launches.py",
    "heap.py",
    "resident.py",
    "parallel.py",
    "specialize.py",
    "recursion.py",
    "back_ends.py",
    "growth.py",
]
TAKE_ITS_ARCHITECTURE = [*NEED_A_GPU, "session.py"]


def main() -> int:
    doctor = [f"{PREFIX}/bin/ferry-doctor"]
    found = subprocess.run(doctor, stdout=subprocess.PIPE, text=True, check=False)
    if found.returncode:
        sys.exit(found.stdout)
    gpu = re.search(r"^GPU +ok +(.*\((sm_\d+)\))", found.stdout, re.MULTILINE)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    cores = len(os.sched_getaffinity(0))
    print(
        f"{gpu[1] if gpu else 'No GPU'}; {cores} cores of {processor}; {Path(CUDA).resolve().name}"
    )

    failed = []
    for title, scripts in SECTIONS.items():
        print(f"\n## {title}", flush=True)
        for script in scripts:
            if script in NEED_A_GPU and not gpu:
                print(f"\n{script} needs a GPU.", flush=True)
                continue
            more = [gpu[2]] if gpu and script in TAKE_ITS_ARCHITECTURE else []
            if script == "growth.py":
                more.insert(0, "gpu")
            if subprocess.call([sys.executable, HERE / script, PREFIX, *more]):
                failed.append(script)
    if failed:
        print(f"\nThese failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
