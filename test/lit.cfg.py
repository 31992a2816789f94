"""Ferry's lit suite. docs/architecture.md explains the parameters."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import lit.formats

params = lit_config.params
source = Path(__file__).resolve().parent
prefix = Path(params.get("prefix", source.parent / "build")).resolve()
device = params.get("device", "sim")
stage = params.get("stage", "both")
if device not in ("sim", "gpu") or stage not in ("both", "build", "run"):
    lit_config.fatal("device is sim or gpu, and stage is both, build or run")

config.name = "Ferry"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cu", ".ll", ".cpp", ".test"]
config.excludes = ["Inputs", "bench"]
config.test_source_root = str(source)
config.test_exec_root = params.get("output", str(prefix / "test" / device))
config.available_features.update([device, f"stage-{stage}"])

llvm = params.get("llvm", "/usr/lib/llvm-22/bin")
config.environment["LD_LIBRARY_PATH"] = os.pathsep.join(
    [str(prefix / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
)
config.available_features.update(
    filter(
        shutil.which, ["clang-14", "cuobjdump", "nvdisasm", "ccache", "clangd-22", "dpkg-shlibdeps"]
    )
)
config.environment["JUPYTER_PATH"] = str(prefix / "share/jupyter")
config.environment["FERRY_CACHE"] = ""

cuda = next(
    line.split("=", 1)[1].strip('"').replace("<CFGDIR>", f"{prefix}/share/ferry")
    for line in (prefix / "share/ferry/common.cfg").read_text().splitlines()
    if line.startswith("--cuda-path=")
)
# conda keeps FileCheck and its kin in libexec.
config.environment["PATH"] = os.pathsep.join(
    [str(prefix / "bin"), llvm, f"{llvm}/../libexec/llvm", f"{cuda}/bin", os.environ["PATH"]]
)
version = re.search(r"#define CUDA_VERSION (\d+)", Path(cuda, "include/cuda.h").read_text())
cuda_major = int(version[1]) // 1000
config.available_features.add(f"cuda-{cuda_major}")
if tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 34):
    config.available_features.add("glibc-2.34")
for feature, path in [
    ("build-tree", prefix / "CMakeCache.txt"),
    ("jupyter", prefix / "bin/ferry-kernel"),
    ("nvcc", Path(cuda, "bin/nvcc")),
    ("stb", Path("/usr/include/stb")),
    ("eigen", Path("/usr/include/eigen3")),
    ("cublas", Path(cuda, "lib64/libcublas.so")),
]:
    if path.exists():
        config.available_features.add(feature)
for optional in ("llvm-7", "old-libnvvm"):
    if optional in params:
        config.substitutions.append((f"%{{{optional}}}", params[optional]))
        config.available_features.add(optional)

# Open MPI must be told that it may run as root, and on fewer cores than ranks.
if shutil.which("mpicxx") and shutil.which("mpirun"):
    config.available_features.add("mpi")
    for setting in (
        "ALLOW_RUN_AS_ROOT",
        "ALLOW_RUN_AS_ROOT_CONFIRM",
        "MCA_rmaps_base_oversubscribe",
    ):
        config.environment[f"OMPI_{setting}"] = "1"
    # It looks for ssh even if all ranks are on this machine.
    config.environment["OMPI_MCA_plm_rsh_agent"] = "false"
    config.environment["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"
    shown = shlex.split(subprocess.getoutput("mpicxx -show"))
    mpi = shlex.join(word for word in shown if word.startswith(("-I", "-L", "-l")))
    config.substitutions += [("%{mpirun}", "mpirun -n 2"), ("%{mpi}", mpi)]

# Older releases of libgcc lack the conversions of bfloat.
builtins = subprocess.check_output(
    [f"{llvm}/clang", "--rtlib=compiler-rt", "--print-libgcc-file-name"], text=True
).strip()
stock = (
    f"clang++ --cuda-path={cuda} --offload-arch=sm_90 -std=c++17 -Wno-unknown-cuda-version"
    f" -I{source}/Inputs -I{cuda}/include/cccl"
)
build = f"{stock} --config={prefix}/share/ferry/{device}.cfg -pthread {params.get('flags', '-O2')}"
opt = f"opt -load-pass-plugin={prefix}/lib/FerryPasses.so"
session = f"--device={device} --cache={config.test_exec_root}/headers"
config.substitutions += [
    ("%{stock}", stock),
    ("%{ferry}", f"{stock} -fplugin={prefix}/lib/FerryClang.so -I{prefix}/include"),
    ("%{opt}", opt),
    ("%{unchanged}", f"bash {source}/Inputs/unchanged {opt}"),
    ("%{prefix}", str(prefix)),
    ("%{device}", device),
    ("%{simulator}", "ON" if device == "sim" else "OFF"),
    ("%{as-user}", "env -u LD_LIBRARY_PATH"),
    ("%{source}", str(source.parent)),
    ("%{cuda}", cuda),
    ("%{other-major}", "12" if cuda_major == 13 else "13"),
    ("%{cudart}", f"-L{cuda}/lib64 -Wl,-rpath,{cuda}/lib64 -lcudart"),
    (
        "%{fuzzer}",
        f"clang++ -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover -I{source.parent}",
    ),
    (
        "%{fuzz-for}",
        f"-max_total_time={params['fuzz']}" if "fuzz" in params else "-seed=1 -runs=50000",
    ),
    ("%{heap}", f"--config={prefix}/share/ferry/heap.cfg"),
    ("%{stdpar}", f"--config={prefix}/share/ferry/stdpar.cfg"),
    ("%{builtins}", builtins if Path(builtins).exists() else ""),
    ("%{repl}", f"ferry-repl {session}"),
    ("%{session}", session),
    # Each of these does its work in one stage, and is skipped in the other.
    ("%{build}", "true" if stage == "run" else build),
    ("%{gcc}", "true" if stage == "run" else f"g++ -O2 -I{cuda}/include"),
    ("%{run}", "true" if stage == "build" else "env"),
    ("%{check}", "true" if stage == "build" else "FileCheck"),
]
