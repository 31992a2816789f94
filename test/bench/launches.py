#!/usr/bin/env python3
"""Builds gpu.cu and runs it on a GPU. Usage: launches.py PREFIX [ARCHITECTURE]"""

import subprocess
import tempfile

from harness import HERE, PREFIX, argument

with tempfile.TemporaryDirectory() as folder:
    flags = [f"--config={PREFIX}/share/ferry/gpu.cfg", f"--offload-arch={argument(2, 'sm_90')}"]
    flags += ["-O2", "-w", f"-I{HERE}/../Inputs"]
    subprocess.run(["clang++-22", *flags, HERE / "gpu.cu", "-o", f"{folder}/gpu"], check=True)
    print(flush=True)
    subprocess.run([f"{folder}/gpu"], check=True)
