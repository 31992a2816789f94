#!/usr/bin/env python3
"""Times Ferry's libnvvm.so.4 beside NVIDIA's, on IR that both take, and compares their PTX.
Usage: drop_in.py PREFIX [ARCHITECTURE]"""

import ctypes
import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import CUDA, HERE, PREFIX, argument, heading, row

ARCHITECTURE = argument(2, "sm_90")
LIBDEVICE = Path(CUDA, "nvvm/libdevice/libdevice.10.bc").read_bytes()
SMALL = b"""
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare float @__nv_expf(float)
define void @grow(float* %data) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr float, float* %data, i32 %i
  %x = load float, float* %at
  %y = call float @__nv_expf(float %x)
  store float %y, float* %at
  ret void
}
!nvvm.annotations = !{!0}
!nvvmir.version = !{!1}
!0 = !{void (float*)* @grow, !"kernel", i32 1}
!1 = !{i32 2, i32 0}
"""


def compile_with(library: ctypes.CDLL, module: bytes) -> tuple[float, bytes]:
    """Gives the milliseconds from creating the program to destroying it, and the PTX."""
    start = time.perf_counter()
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 1)(f"-arch=compute_{ARCHITECTURE[3:]}".encode())
    library.nvvmCreateProgram(ctypes.byref(program))
    library.nvvmAddModuleToProgram(program, module, ctypes.c_size_t(len(module)), b"module")
    library.nvvmLazyAddModuleToProgram(program, LIBDEVICE, ctypes.c_size_t(len(LIBDEVICE)), None)
    if status := library.nvvmCompileProgram(program, 1, options):
        raise SystemExit(f"compiling failed with status {status}")
    library.nvvmGetCompiledResultSize(program, ctypes.byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    library.nvvmGetCompiledResult(program, ptx)
    library.nvvmDestroyProgram(ctypes.byref(program))
    return 1000 * (time.perf_counter() - start), ptx.value


def kernels_as_old_bitcode() -> bytes:
    clang = [
        *("clang++-22", f"--config={PREFIX}/share/ferry/gpu.cfg", f"--offload-arch={ARCHITECTURE}"),
        *("-O3", "-w", "-std=c++17", f"-I{HERE}/../Inputs", f"-I{CUDA}/include/cccl"),
        *("-fplugin-arg-ferry-backend=nvvm", "--cuda-device-only", "-emit-llvm", "-c"),
    ]
    module = subprocess.check_output([*clang, f"{HERE}/kernels.cu", "-o", "-"])
    lower = [f"{PREFIX}/bin/ferry-nvvm", f"--arch={ARCHITECTURE}", "--emit=bitcode"]
    return subprocess.check_output(lower, input=module)


def main() -> None:
    places = (Path(CUDA, folder, "libnvvm.so.4") for folder in ("nvvm/lib64", "lib64", "lib"))
    nvidia = ctypes.CDLL(str(next(place for place in places if place.exists())))
    ferry = ctypes.CDLL(f"{PREFIX}/lib/ferry/libnvvm.so.4")
    heading("module", "NVIDIA's, ms", "Ferry's, ms", "ratio", "PTX")
    for name, module, lowered in [
        ("a small kernel, as text", SMALL, False),
        ("kernels.cu, as bitcode of LLVM 7", kernels_as_old_bitcode(), False),
        ("the small kernel, lowered like newer IR", SMALL, True),
    ]:
        os.environ["FERRY_NVVM_LOWER"] = str(int(lowered))
        rounds = [[compile_with(each, module) for each in (nvidia, ferry)] for _ in range(15)]
        theirs, ours = (statistics.median(ms for ms, _ in runs) for runs in zip(*rounds))
        same = "identical" if rounds[0][0][1] == rounds[0][1][1] else "differs"
        row(name, f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.2f}", same)


if __name__ == "__main__":
    main()
