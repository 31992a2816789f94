// Times the kernels of specialize.h, and what it costs to get a variant.
// specialize.py builds it in each FORM, and gives it one word that says what to
// measure. Each line of output is a name and numbers, separated by tabs.
#include "compare.h"
#define SEED 0
#define ONLY 0
#include "specialize.h"
#include <cstring>
#include <dlfcn.h>
#if FORM == MARKED
#include <ferry/ferry.h>
#endif
#include <fstream>
#include <numeric>
#include <nvrtc.h>
#include <sstream>

#define ROW(Name) {#Name, reinterpret_cast<const void *>(Name)}
const std::pair<const char *, const void *> Kernels[] = {
    ROW(convolution), ROW(stencil), ROW(elimination), ROW(modular), ROW(model),
    ROW(copy),        ROW(series),  ROW(permutation), ROW(nearest)};
constexpr int Count = 1 << 24;
float *In, *Out;

void launch(const void *Kernel, int Blocks) {
  static Settings Given(0);
  void *Arguments[] = {&In, &Out, &Given};
  OK(cudaLaunchKernel(Kernel, Blocks, 256, Arguments, 0, nullptr));
}

/// Microseconds on the device, and the sum of the results.
void timeKernels() {
  cudaEvent_t Start, End;
  OK(cudaEventCreate(&Start));
  OK(cudaEventCreate(&End));
  for (auto [Name, Kernel] : Kernels) {
    OK(cudaMemset(Out, 0, Count * sizeof *Out));
    std::vector<float> Times(15), Results(Count);
    for (float &Time : Times) {
      launch(Kernel, Count / 256);
      OK(cudaEventRecord(Start));
      for (int Round = 0; Round < 10; ++Round)
        launch(Kernel, Count / 256);
      OK(cudaEventRecord(End));
      OK(cudaEventSynchronize(End));
      OK(cudaEventElapsedTime(&Time, Start, End));
    }
    std::sort(Times.begin(), Times.end());
    OK(cudaMemcpy(Results.data(), Out, Count * sizeof *Out, cudaMemcpyDefault));
    std::printf("%s\t%f\t%g\n", Name, Times[Times.size() / 2] * 100,
                std::accumulate(
                    Results.begin(), Results.end(), 0.0,
                    [](double Sum, float X) { return Sum + std::fabs(X); }));
  }
}

#if FORM == MARKED
[[ferry::specialize]] int Setting = 3;
__device__ int Total;
__global__ void plain(float *Out, int Value) { *Out = Value; }
__global__ void global(float *Out) { *Out = Setting; }
__global__ void parameter(float *Out, [[ferry::specialize]] int Value) {
  *Out = Value;
}
__global__ void sharing(float *Out) { *Out = Setting + Total; }

void timeLaunches() {
  constexpr int Launches = 500;
  auto Many = [](auto Launch) {
    return [=] {
      for (int I = 0; I < Launches; ++I)
        Launch(I);
      return 0;
    };
  };
  auto Compare = [&](const char *Name, auto Launch) {
    compare(Name, 301, 1e6 / Launches, Many(Launch),
            Many([](int I) { plain<<<1, 1>>>(Out, I); }));
  };
  Compare("a marked global", [](int) { global<<<1, 1>>>(Out); });
  Compare("a marked parameter", [](int) { parameter<<<1, 1>>>(Out, 1); });
  Compare("8 variants in turn, with a `__device__` variable", [](int I) {
    Setting = I % 8;
    sharing<<<1, 1>>>(Out);
  });
}

#define NVRTC(Name, ...)                                                       \
  EXPECT(!reinterpret_cast<decltype(&Name)>(dlsym(Library, #Name))(__VA_ARGS__))

const void *compileWithNVRTC(const std::string &Source, int Number, int Seed) {
  static void *Library = dlopen("libnvrtc.so", RTLD_LAZY);
  EXPECT(Library);
  const std::string Only = "-DONLY=" + std::to_string(Number + 1),
                    Value = "-DSEED=" + std::to_string(Seed);
  const char *Options[] = {"-arch=" ARCHITECTURE, "-DFORM=CONSTANT",
                           Only.c_str(), Value.c_str()};
  nvrtcProgram Program;
  size_t Size = 0;
  NVRTC(nvrtcCreateProgram, &Program, Source.c_str(), "", 0, nullptr, nullptr);
  NVRTC(nvrtcCompileProgram, Program, std::size(Options), Options);
  NVRTC(nvrtcGetCUBINSize, Program, &Size);
  char *Cubin = new char[Size];
  NVRTC(nvrtcGetCUBIN, Program, Cubin);
  cudaLibrary_t Loaded;
  cudaKernel_t Kernel;
  OK(cudaLibraryLoadData(&Loaded, Cubin, nullptr, nullptr, 0, nullptr, nullptr,
                         0));
  OK(cudaLibraryGetKernel(&Kernel, Loaded, Kernels[Number].first));
  return Kernel;
}

/// Milliseconds until the first launch of each kernel with each value is done.
void timeFirstLaunches(const char *Header) {
  std::ostringstream Source;
  if (Header)
    Source << std::ifstream(Header).rdbuf();
  plain<<<1, 1>>>(Out, 0);
  OK(cudaDeviceSynchronize());
  for (S.Seed = 1; S.Seed <= 5; ++S.Seed) {
    for (int Number = 0; Number < std::size(Kernels); ++Number) {
      const auto Start = std::chrono::steady_clock::now();
      launch(Header ? compileWithNVRTC(Source.str(), Number, S.Seed)
                    : Kernels[Number].second,
             1);
      OK(cudaDeviceSynchronize());
      std::printf("%s\t%f\n", Kernels[Number].first,
                  std::chrono::duration<double, std::milli>(
                      std::chrono::steady_clock::now() - Start)
                      .count());
    }
  }
  EXPECT(ferry::stats().specializations ==
         (Header ? 0 : 5 * std::size(Kernels)));
}
#endif

int main(int, char **Words) {
  std::vector<float> Samples(2 * Count);
  for (size_t I = 0; I < Samples.size(); ++I)
    Samples[I] = I * I % 1009 / 1009.f;
  In = onDevice<float>(Samples.size());
  Out = onDevice<float>(Count);
  OK(cudaMemcpy(In, Samples.data(), Samples.size() * sizeof *In,
                cudaMemcpyDefault));
  if (!std::strcmp(Words[1], "kernels"))
    timeKernels();
#if FORM == MARKED
  else if (!std::strcmp(Words[1], "launches"))
    timeLaunches();
  else
    timeFirstLaunches(Words[2]);
#endif
}
