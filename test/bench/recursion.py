#!/usr/bin/env python3
"""Times a recursive path tracer on a GPU, as ordinary functions and annotated by hand, with both
back ends. Usage: recursion.py PREFIX [ARCHITECTURE]"""

import math
import subprocess
import tempfile

from harness import HERE, PREFIX, argument, heading, row

CLANG = [
    "clang++-22",
    f"--config={PREFIX}/share/ferry/gpu.cfg",
    f"--offload-arch={argument(2, 'sm_90')}",
    *("-O2", "-w", "-std=c++17", f"-I{HERE}/../Inputs", f"{HERE}/recursion.cu"),
]
FORMS = [["-DPLACE="], ["-DPLACE=__host__ __device__", "-DANNOTATED"]]


def measure(flags: list[str], program: str) -> list[float]:
    """The time in milliseconds, and the brightness relative to the host's picture."""
    subprocess.run([*CLANG, *flags, "-o", program], check=True)
    try:
        printed = subprocess.check_output([program], text=True, timeout=10)
    except subprocess.TimeoutExpired:
        # In the annotated form, a warp can step its loop's counter past the end.
        return [math.inf, math.nan]
    return [float(word) for word in printed.split()]


if __name__ == "__main__":
    heading("back end", "ordinary, ms", "brightness", "annotated, ms", "brightness", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for back_end in ("nvptx", "nvvm"):
            chosen = f"-fplugin-arg-ferry-backend={back_end}"
            ours, theirs = (measure([chosen, *form], f"{scratch}/tracer") for form in FORMS)
            row(back_end, *ours, *theirs, f"{ours[0] / theirs[0]:.2f}")
