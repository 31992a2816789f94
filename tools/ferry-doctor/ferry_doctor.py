#!/usr/bin/env python3
"""Checks that Ferry can work here, and says how to fix what cannot.

The exit status is 1 if a check fails. A missing GPU, libNVVM or nvJitLink is only a warning,
since Ferry works without them.
"""

import argparse
import ctypes
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

# CMake fills these in.
VERSION = "@PROJECT_VERSION@"
BUILT_CLANG = "@FERRY_CLANG@"
BUILT_CLANG_VERSION = "@FERRY_LLVM_VERSION@"
BUILT_CUDA = "@FERRY_CUDA_ROOT@"
BUILT_CUDA_VERSION = "@FERRY_CUDA_VERSION@"
BUILT_CUDA_MAJOR = "@FERRY_CUDA_MAJOR@"

PREFIX = Path(__file__).resolve().parent.parent
SHARE = PREFIX / "share/ferry"
OLDEST_GPU = 75
SECONDS = 120

FERRY_FILES = [
    "lib/FerryClang.so",
    "lib/libferry_clang.so",
    "lib/libferry_rt.so",
    "share/ferry/common.cfg",
]
# Each with the part of the toolkit that has it. Clang's prelude includes the header of cuRAND.
CUDA_FILES = {
    "include/cuda_runtime.h": "cudart",
    "include/curand_mtgp32_kernel.h": "cuRAND",
    "bin/ptxas": "nvcc",
    "bin/fatbinary": "nvcc",
    "nvvm/libdevice/libdevice.10.bc": "NVVM",
}
# What a failed build or run may print, and the fix.
SYMPTOMS = [
    (
        r"cannot find -lstdc\+\+|'(cmath|cstdlib|cstdio|vector)' file not found",
        "install libstdc++'s headers for the newest GCC here, as in libstdc++-12-dev",
    ),
    (
        r"unsupported CUDA gpu architecture|is not defined for option 'gpu-name'",
        "build for an older GPU with --cuda-include-ptx=all, so that the driver compiles the PTX",
    ),
    (r"cannot find -lcudart", "install the toolkit's cudart"),
    (r"error while loading shared libraries|cannot load", "install the library that is named"),
    (
        r"cudaErrorInsufficientDriver|cudaErrorUnsupportedPtxVersion",
        "install a newer NVIDIA driver",
    ),
    (
        r"cudaErrorMemoryAllocation|cudaErrorDevicesUnavailable",
        "end the programs that hold the GPU, or choose another with CUDA_VISIBLE_DEVICES",
    ),
]


class Problem(Exception):
    """Its arguments are what is wrong, and the fix."""


def report(topic: str, verdict: str, text: str, fix: str = "") -> None:
    lines = text.splitlines()[:12] + ([f"to fix this, {fix}"] if fix else [])
    print(f"{topic:<10} {verdict:<8}" + ("\n" + " " * 19).join(lines), flush=True)


def run(command: list[str], text: str = "") -> tuple[bool, str]:
    """Whether the command succeeded, and what it printed."""
    try:
        done = subprocess.run(
            command,
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return not done.returncode, done.stdout.strip() or f"exit status {done.returncode}"


def check_ferry() -> None:
    if missing := [name for name in FERRY_FILES if not (PREFIX / name).exists()]:
        raise Problem(f"{PREFIX} lacks {', '.join(missing)}", "install Ferry again")
    report("Ferry", "ok", f"{VERSION} in {PREFIX}")


def check_clang(given: str | None) -> str:
    major = BUILT_CLANG_VERSION.split(".")[0]
    fix = f"install Clang {major}, which on Debian is clang-{major}, or name it with --clang"
    names = [given] if given else [f"clang++-{major}", "clang++"]
    paths = [path for name in names if (path := shutil.which(name))]
    # Another build of the same Clang may come first on PATH.
    if not given and shutil.which(BUILT_CLANG):
        paths = [path for path in paths if os.path.samefile(path, BUILT_CLANG)] + [BUILT_CLANG]
    if not paths:
        raise Problem(f"there is no {names[0]}", fix)
    clang = paths[0]
    version = re.search(r"clang version ([\d.]+)", run([clang, "--version"])[1])
    if not version:
        raise Problem(f"{clang} is not Clang, and Ferry works with no other compiler", fix)
    if version[1].split(".")[0] != major:
        raise Problem(f"{clang} is Clang {version[1]}, but Ferry needs Clang {major}", fix)
    loads, said = run(
        [clang, f"-fplugin={PREFIX}/lib/FerryClang.so", "-fsyntax-only", "-xc++", "-"]
    )
    if not loads:
        raise Problem(
            f"{clang} cannot load the plugin, which is for Clang {BUILT_CLANG_VERSION}:\n{said}",
            "build Ferry with FERRY_LLVM_CONFIG set to this Clang's llvm-config",
        )
    if not shutil.which(run([clang, "-print-prog-name=clang-linker-wrapper"])[1]):
        raise Problem(
            f"{clang} lacks clang-linker-wrapper, with which it links CUDA programs",
            f"install Clang's tools, which are clang-tools-{major} on Debian and clang-tools on "
            "conda-forge",
        )
    report("Clang", "ok", f"{version[1]} at {clang}")
    return clang


def configured_cuda() -> Path:
    """The toolkit of gpu.cfg and sim.cfg. For one from conda, they name a folder of links to it."""
    found = re.search('--cuda-path="(.*)"', (SHARE / "common.cfg").read_text())
    root = found[1] if found else "/usr/local/cuda"
    return Path(BUILT_CUDA if root.startswith("<CFGDIR>") else root)


def toolkit_file(root: Path, name: str) -> Path:
    """A conda environment has the headers and the libraries under targets/."""
    in_conda = root / "targets/x86_64-linux" / name
    return root / name if (root / name).exists() or not in_conda.exists() else in_conda


def cuda_version(root: Path) -> tuple[int, int] | None:
    try:
        text = toolkit_file(root, "include/cuda.h").read_text(errors="replace")
    except OSError:
        return None
    found = re.search(r"#define\s+CUDA_VERSION\s+(\d+)", text)
    return split_version(int(found[1])) if found else None


def split_version(number: int) -> tuple[int, int]:
    return number // 1000, number % 1000 // 10


def suits(root: Path) -> bool:
    version = cuda_version(root)
    return version is not None and str(version[0]) == BUILT_CUDA_MAJOR


def fix_for_toolkit() -> str:
    if suits(configured_cuda()):
        return f"use the one at {configured_cuda()}, or build Ferry with yours"
    others = []
    if nvcc := shutil.which("nvcc"):
        others.append(Path(nvcc).resolve().parent.parent)
    for root in filter(suits, [*others, *Path("/usr/local").glob("cuda*")]):
        return f"set CUDA_PATH to {root}"
    return f"install version {BUILT_CUDA_MAJOR} of the CUDA Toolkit, or build Ferry with yours"


def check_cuda(root: Path) -> None:
    version = cuda_version(root)
    if not version:
        raise Problem(f"there is no CUDA Toolkit at {root}", fix_for_toolkit())
    found = f"{version[0]}.{version[1]} at {root}"
    if not suits(root):
        raise Problem(
            f"{found}, but Ferry was built for {BUILT_CUDA_VERSION} at {BUILT_CUDA}",
            fix_for_toolkit(),
        )
    missing = {n: part for n, part in CUDA_FILES.items() if not toolkit_file(root, n).exists()}
    if missing:
        raise Problem(
            f"{found} lacks {', '.join(missing)}",
            f"install the toolkit's {' and '.join(dict.fromkeys(missing.values()))}",
        )
    report("CUDA", "ok", found)


def check_libnvvm(root: Path) -> bool:
    module = 'target triple = "nvptx64-nvidia-cuda"\ndefine ptx_kernel void @k() { ret void }'
    works, said = run([f"{PREFIX}/bin/ferry-nvvm", f"--cuda-path={root}"], module)
    release = re.search(r"release [\d.]+, V([\d.]+)", said)
    if works:
        report("libNVVM", "ok", release[1] if release else "of an unknown release")
    else:
        report("libNVVM", "warning", said, "install the toolkit's NVVM, if you want backend=nvvm")
    return works


def find_gpu() -> int:
    """The architecture of the first GPU, as in 90. The first argument of a Problem is its topic."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise Problem("driver", "there is no libcuda.so.1", "install NVIDIA's driver") from None

    def ask(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        getattr(driver, function)(ctypes.byref(answer), *arguments)
        return answer.value

    major, minor = split_version(ask("cuDriverGetVersion"))
    if major < int(BUILT_CUDA_MAJOR):
        raise Problem(
            "driver",
            f"supports CUDA up to {major}.{minor}, but Ferry was built for {BUILT_CUDA_MAJOR}",
            "install a newer NVIDIA driver",
        )
    report("driver", "ok", f"supports CUDA up to {major}.{minor}")
    status = driver.cuInit(0)
    if status or not ask("cuDeviceGetCount"):
        raise Problem(
            "GPU",
            f"the driver finds none (status {status})",
            "check CUDA_VISIBLE_DEVICES and nvidia-smi, and that a container is given the GPU",
        )
    device = ask("cuDeviceGet", 0)
    name = ctypes.create_string_buffer(256)
    driver.cuDeviceGetName(name, len(name), device)
    major_attribute, minor_attribute = 75, 76
    architecture = 10 * ask("cuDeviceGetAttribute", major_attribute, device)
    architecture += ask("cuDeviceGetAttribute", minor_attribute, device)
    found = f"{name.value.decode(errors='replace')} (sm_{architecture})"
    if architecture < OLDEST_GPU:
        raise Problem("GPU", f"{found} is too old", f"use one of sm_{OLDEST_GPU} or later")
    report("GPU", "ok", found)
    return architecture


def try_kernel(compiler: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for command in ([*compiler, f"{SHARE}/probe.cu", "-o", f"{folder}/p"], [f"{folder}/p"]):
            works, said = run(command)
            if not works:
                fixes = (fix for symptom, fix in SYMPTOMS if re.search(symptom, said))
                again = f"run {shlex.join([*compiler, f'{SHARE}/probe.cu'])} to see all of it"
                raise Problem(said, next(fixes, again))


def choose_device(wanted: str) -> int | None:
    """The GPU's architecture, or None for the simulator."""
    try:
        architecture = find_gpu()
    except Problem as problem:
        topic, text, fix = problem.args
        report(topic, "FAILED" if wanted == "gpu" else "warning", text, fix)
        return None
    return None if wanted == "sim" else architecture


def flags_for_toolkit(root: Path, on_gpu: bool) -> list[str]:
    """What makes Clang use another toolkit than that of the configuration files."""
    if root.resolve() == configured_cuda().resolve():
        return []
    headers = toolkit_file(root, "include/cuda.h").parent
    flags = [f"--cuda-path={headers.parent}"]
    if headers.parent != root:
        flags.append(f"-B{root}/bin")
    if on_gpu:
        # The -L of gpu.cfg would come before one that is given here.
        libraries = headers.parent / ("lib64" if (headers.parent / "lib64").exists() else "lib")
        flags += [f"-Wl,{libraries}/libcudart.so", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    if (headers / "cccl").exists():
        flags += ["-isystem", f"{headers}/cccl"]
    return flags


def check_kernels(clang: str, root: Path, gpu: int | None, has_libnvvm: bool) -> None:
    config = SHARE / ("gpu.cfg" if gpu else "sim.cfg")
    command = [clang, f"--config={config}", f"--offload-arch=sm_{gpu or 90}", "-O2"]
    command += ["-Wno-unknown-cuda-version", *flags_for_toolkit(root, bool(gpu))]
    try_kernel(command)
    report("kernel", "ok", f"built, and ran on the {'GPU' if gpu else 'simulator'}")
    extras = {"in memory": ["--cuda-host-only", "-fplugin-arg-ferry-in-memory"]}
    if has_libnvvm:
        extras["with libNVVM"] = ["-fplugin-arg-ferry-backend=nvvm"]
    for how, flags in extras.items():
        try:
            try_kernel(command + flags)
            report("kernel", "ok", f"built {how}, and ran")
        except Problem as problem:
            report("kernel", "warning", f"{how}: {problem.args[0]}", problem.args[1])
    print(f"\nTo build a program:\n  {shlex.join(command)} program.cu")


def main() -> int:
    parser = argparse.ArgumentParser(prog="ferry-doctor", description=__doc__)
    parser.add_argument("--clang", help="the compiler; by default the one Ferry was built for")
    parser.add_argument(
        "--cuda-path",
        type=Path,
        default=os.environ.get("CUDA_PATH") or None,
        help="the toolkit; by default $CUDA_PATH, or that of gpu.cfg",
    )
    parser.add_argument(
        "--device",
        choices=["auto", "gpu", "sim"],
        default="auto",
        help="where the kernel must run; by default on a GPU if there is one",
    )
    parser.add_argument("--version", action="version", version=f"ferry-doctor {VERSION}")
    options = parser.parse_args()
    try:
        check_ferry()
    except Problem as problem:
        report("Ferry", "FAILED", *problem.args)
        return 1

    # Each of these is checked even if another fails.
    clang, root = None, (options.cuda_path or configured_cuda()).absolute()
    if root.match("targets/x86_64-linux"):
        root = root.parent.parent
    has_cuda = has_libnvvm = False
    try:
        clang = check_clang(options.clang)
    except Problem as problem:
        report("Clang", "FAILED", *problem.args)
    try:
        check_cuda(root)
        has_cuda, has_libnvvm = True, check_libnvvm(root)
    except Problem as problem:
        report("CUDA", "FAILED", *problem.args)
    gpu = choose_device(options.device)
    if not clang or not has_cuda or (options.device == "gpu" and not gpu):
        return 1
    try:
        check_kernels(clang, root, gpu, has_libnvvm)
    except Problem as problem:
        report("kernel", "FAILED", *problem.args)
        return 1
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
