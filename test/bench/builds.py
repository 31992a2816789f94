#!/usr/bin/env python3
"""Times one compilation by nvcc, by stock Clang, and by Ferry in memory with its cache warm
and cold. Usage: builds.py PREFIX [ROUNDS]"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import CUDA, PREFIX, argument, heading, row

ROUNDS = int(argument(2, "5"))
COMMON = ["-O2", "-w", f"-I{CUDA}/include/cccl", "-c", "input.cu"]
CLANG = ["clang++-22", f"--cuda-path={CUDA}", "--offload-arch=sm_90", *COMMON]
FAST = ["--cuda-host-only", "-fplugin-arg-ferry-in-memory=sm_90", "-fplugin-arg-ferry-cache=cache"]
FERRY = [*CLANG, f"-fplugin={PREFIX}/lib/FerryClang.so", *FAST]
NVCC = [f"{CUDA}/bin/nvcc", "-arch=sm_90", *COMMON]

SMALL = """__global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }
void run(float *x, float *y) { saxpy<<<1, 256>>>(2, x, y); }
"""
STAGE = """
__global__ void smooth@(const float *in, float *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  float sum = 0;
  for (int j = max(i - @, 0); j <= min(i + @, count - 1); ++j)
    sum += in[j] * expf(-0.1f * (i - j) * (i - j));
  out[i] = sum;
}
"""
HELPER = """
double report@(const std::vector<float> &values) {
  std::vector<double> bins(@ + 1);
  double total = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    bins[i % bins.size()] += values[i];
    total += values[i];
  }
  for (double bin : bins)
    std::cout << bin / total << ' ';
  std::cout << "stage @" << std::endl;
  return total;
}
"""
RUN = """
double run@(std::vector<float> &values) {
  float *in, *out;
  size_t bytes = values.size() * sizeof(float);
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);
  smooth@<<<values.size() / 256 + 1, 256>>>(in, out, values.size());
  cudaMemcpy(values.data(), out, bytes, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  return report@(values);
}
"""
PROGRAM = "#include <iostream>\n#include <vector>\n" + "".join(
    text.replace("@", str(n))
    for text, count in [(STAGE, 4), (HELPER, 16), (RUN, 4)]
    for n in range(1, count + 1)
)
THRUST = """#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
struct Square {
  __device__ float operator()(float x) const { return x * x; }
};
float run(thrust::device_vector<float> &v) {
  thrust::transform(v.begin(), v.end(), v.begin(), Square());
  return thrust::reduce(v.begin(), v.end());
}
"""


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds on the clock, and the peak of the largest process in MiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(name: str, source: str, standard: int = 17) -> None:
    # nvcc has no C++23.
    nvcc_command = [*NVCC, f"-std=c++{min(standard, 20)}"]
    commands = [nvcc_command, *([*each, f"-std=c++{standard}"] for each in (CLANG, FERRY, FERRY))]
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.cu").write_text(source)
        for _ in range(ROUNDS):
            shutil.rmtree(f"{folder}/cache", ignore_errors=True)
            runs.append([measure(command, folder) for command in commands])
    nvcc, clang, cold, warm = (statistics.median(s for s, _ in column) for column in zip(*runs))
    peaks = [f"{max(peak for _, peak in column):.0f}" for column in zip(*runs)][1:]
    best = min(nvcc, clang)
    times = f"{nvcc:.2f}", f"{clang:.2f}", f"{warm:.3f}"
    row(name, *times, f"{best / warm:.1f}", f"{cold / best:.2f}", ", ".join(peaks))


if __name__ == "__main__":
    heading(
        "file",
        "nvcc, s",
        "Clang, s",
        "Ferry, s",
        "times faster",
        "cold, ratio",
        "MiB: Clang, cold, warm",
    )
    compare("one small kernel", SMALL)
    compare("the same in C++20", SMALL, 20)
    compare("the same in C++23", SMALL, 23)
    compare(f"{PROGRAM.count(chr(10))} lines with `<vector>` and `<iostream>`", PROGRAM)
    compare("the same in C++20", PROGRAM, 20)
    compare("Thrust's transform and reduce", THRUST)
