// The cost of launches and kernels, each beside its baseline in the same run.
// The two alternate, and each figure is the median of the rounds.
#include "expect.h"
#include <algorithm>
#include <chrono>
#include <ferry/ferry.h>
#include <string>
#include <vector>

constexpr int Big = 16 << 20, Items = 1 << 24;
float *Out;

template <class Work> double microseconds(int Repeats, Work Run) {
  OK(cudaDeviceSynchronize());
  auto Start = std::chrono::steady_clock::now();
  for (int I = 0; I < Repeats; ++I)
    Run(I);
  OK(cudaDeviceSynchronize());
  OK(cudaGetLastError());
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now() - Start)
             .count() /
         Repeats;
}

template <class A, class B>
void compare(const char *Name, int Repeats, A Ferry, B Baseline,
             int Rounds = 21) {
  std::vector<double> Ours, Theirs;
  for (int Round = 0; Round < Rounds; ++Round) {
    Ours.push_back(microseconds(Repeats, Ferry));
    Theirs.push_back(microseconds(Repeats, Baseline));
  }
  std::sort(Ours.begin(), Ours.end());
  std::sort(Theirs.begin(), Theirs.end());
  double X = Ours[Rounds / 2], Y = Theirs[Rounds / 2];
  std::printf("| %s | %.1f | %.1f | %.3f |\n", Name, X, Y, X / Y);
}

// It captures nothing, and its stub calls CUDA as it would without Ferry.
__global__ void plain(float *O, int I) { *O = I; }
extern "C" cudaError_t directLaunch(const void *, dim3, dim3, void **, size_t,
                                    cudaStream_t) asm("\01cudaLaunchKernel");

template <int N> float Live[N];
template <int N> __global__ void readLive(float *O, int I) { *O = Live<N>[I]; }
struct Bytes4000 {
  float Values[1000];
};
__global__ void byArgument(float *O, int I,
                           const __grid_constant__ Bytes4000 B) {
  *O = B.Values[I];
}
__device__ float Twin[Big];
__global__ void readTwin(float *O, int I) { *O = Twin[I]; }
struct Filled {
  float Values[Big];
  Filled() { Values[1] = std::atoi("1"); }
};
const Filled Constant;
__global__ void readConstant(float *O, int I) { *O = Constant.Values[I]; }
[[ferry::manual]] float Manual[Big];
__global__ void readManual(float *O, int I) { *O = Manual[I]; }

float Gain = 1.0001f, Bias = 0.5f;
[[ferry::manual]] float Table[1 << 20];
float ordinary(float X, const float *T, unsigned Mask, float G, float B,
               unsigned Key) {
  for (int I = 0; I < 32; ++I) {
    Key = Key * 1664525 + 1013904223;
    X = X * G + B + T[Key >> 8 & Mask];
  }
  return X;
}
__device__ float annotated(float X, const float *T, unsigned Mask, float G,
                           float B, unsigned Key) {
  for (int I = 0; I < 32; ++I) {
    Key = Key * 1664525 + 1013904223;
    X = X * G + B + T[Key >> 8 & Mask];
  }
  return X;
}
template <class Body> __global__ void each(float *O, Body F) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  O[I] = F(O[I], I);
}
template <unsigned Mask, bool Inferred = false>
__global__ void byHand(float *O, const float *__restrict__ T, float G,
                       float B) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  O[I] = Inferred ? ordinary(O[I], T, Mask, G, B, I)
                  : annotated(O[I], T, Mask, G, B, I);
}
template <class Body> void overAll(Body F) {
  each<<<Items / 256, 256>>>(Out, F);
}

std::vector<std::vector<float>> Ragged;
__global__ void readRagged(float *O, int I) { *O = Ragged[I].back(); }
__global__ void readFlat(float *O, const float *Values, const unsigned *Ends,
                         int I) {
  *O = Values[Ends[I] - 1];
}

void compareRagged(size_t Count) {
  Ragged.resize(Count);
  for (size_t I = 0; I < Count; ++I)
    Ragged[I].assign(1 + I % 15, 1);
  float *Values = onDevice<float>(16 * Count);
  unsigned *Ends = onDevice<unsigned>(Count);
  std::vector<float> Flat;
  std::vector<unsigned> Sums;
  auto Launch = [](int I) { readRagged<<<1, 1>>>(Out, I); };
  std::string Name = "launch, " + std::to_string(Count) + " short vectors; ";
  compare((Name + "flattened by hand").c_str(), 3, Launch, [&](int I) {
    Flat.clear(), Sums.clear();
    for (const std::vector<float> &Each : Ragged) {
      Flat.insert(Flat.end(), Each.begin(), Each.end());
      Sums.push_back(Flat.size());
    }
    cudaMemcpy(Values, Flat.data(), Flat.size() * sizeof(float),
               cudaMemcpyHostToDevice);
    cudaMemcpy(Ends, Sums.data(), Count * sizeof(unsigned),
               cudaMemcpyHostToDevice);
    readFlat<<<1, 1>>>(Out, Values, Ends, I);
  });
  if (Count <= 100000)
    compare((Name + "one cudaMemcpy each").c_str(), 1, Launch,
            [&](int) {
              for (size_t I = 0; I < Count; ++I)
                cudaMemcpy(Values + 16 * I, Ragged[I].data(),
                           Ragged[I].size() * sizeof(float),
                           cudaMemcpyHostToDevice);
            },
            3);
}

struct Line {
  float Gain, Bias;
};
void compareReference(const Line &Given) {
  auto ByReference = [&] __device__(float X, unsigned) {
    return X * Given.Gain + Given.Bias;
  };
  auto ByValue = [=] __device__(float X, unsigned) {
    return X * Given.Gain + Given.Bias;
  };
  compare(
      "launch, [&] of a reference parameter; [=]", 4000,
      [&](int) { each<<<1, 1>>>(Out, ByReference); },
      [&](int) { each<<<1, 1>>>(Out, ByValue); });
  compare(
      "kernel, [&] of a reference parameter; [=]", 50,
      [&](int) { overAll(ByReference); }, [&](int) { overAll(ByValue); });
}

[[ferry::writeback]] std::vector<float> Results;
__global__ void addToResults() {
  Results[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
__global__ void addTo(float *O) {
  O[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
void compareWriteBack(const char *Name, int Count, int Repeats) {
  Results.assign(Count, 0);
  compare(
      Name, Repeats, [=](int) { addToResults<<<Count / 256, 256>>>(); },
      [=](int) {
        size_t Bytes = Count * sizeof(float);
        cudaMemcpy(Out, Results.data(), Bytes, cudaMemcpyHostToDevice);
        addTo<<<Count / 256, 256>>>(Out);
        cudaMemcpy(Results.data(), Out, Bytes, cudaMemcpyDeviceToHost);
      });
}

int main() {
  Out = onDevice<float>(Items);
  float *Buffer = onDevice<float>(1 << 20);
  auto Plain = [](int I) { plain<<<1, 1>>>(Out, I & 7); };
  std::puts("| work; baseline | Ferry, µs | baseline, µs | ratio "
            "|\n|---|---|---|---|");
  compare(
      "launch, 64 bytes changed; plain launch", 4000,
      [](int I) { Live<16>[0] = I, readLive<16><<<1, 1>>>(Out, I & 7); },
      Plain);
  auto Launch4000 = [](int I) {
    Live<1000>[0] = I, readLive<1000><<<1, 1>>>(Out, I & 7);
  };
  compare("launch, 4,000 bytes changed; plain launch", 4000, Launch4000, Plain);
  static Bytes4000 Argument;
  compare("launch, 4,000 bytes changed; the same as an argument", 4000,
          Launch4000,
          [](int I) { byArgument<<<1, 1>>>(Out, I & 7, Argument); });
  int Index = 0;
  void *Arguments[] = {&Out, &Index};
  compare(
      "cudaLaunchKernel, nothing captured; without Ferry", 4000,
      [&](int) {
        cudaLaunchKernel((void *)plain, 1, 1, Arguments, 0, nullptr);
      },
      [&](int) { directLaunch((void *)plain, 1, 1, Arguments, 0, nullptr); });
  compare(
      "launch, 32 KiB changed; cudaMemcpyToSymbol and launch", 1000,
      [](int I) { Live<8192>[0] = I, readLive<8192><<<1, 1>>>(Out, I & 7); },
      [](int I) {
        cudaMemcpyToSymbol(Twin, Live<8192>, 32768),
            readTwin<<<1, 1>>>(Out, I & 7);
      });
  std::fill_n(Live<Big>, Big, 1.f);
  compare(
      "launch, 64 MiB changed; cudaMemcpyToSymbol and launch", 5,
      [](int I) { Live<Big>[0] = I, readLive<Big><<<1, 1>>>(Out, I & 7); },
      [](int I) {
        cudaMemcpyToSymbol(Twin, Live<Big>, sizeof Twin),
            readTwin<<<1, 1>>>(Out, I & 7);
      });
  compare(
      "launch, 64 MiB const; plain launch", 4000,
      [](int I) { readConstant<<<1, 1>>>(Out, I & 7); }, Plain);
  compare(
      "launch, 64 MiB manual, untouched; plain launch", 4000,
      [](int I) { readManual<<<1, 1>>>(Out, I & 7); }, Plain);

  float G = Gain, B = Bias;
  compare(
      "launch, [&] of two scalars; [=]", 4000,
      [&](int) {
        float X = G, Y = B;
        each<<<1, 1>>>(Out,
                       [&] __device__(float V, unsigned) { return V * X + Y; });
      },
      [&](int) {
        float X = G, Y = B;
        each<<<1, 1>>>(Out,
                       [=] __device__(float V, unsigned) { return V * X + Y; });
      });
  compare(
      "kernel, scalars; arguments", 50,
      [](int) {
        overAll([] __device__(float X, unsigned) { return X * Gain + Bias; });
      },
      [=](int) {
        overAll([=] __device__(float X, unsigned) { return X * G + B; });
      });
  compare(
      "kernel, [&] of two scalars; [=]", 50,
      [&](int) {
        float X = G, Y = B;
        overAll([&] __device__(float V, unsigned) { return V * X + Y; });
      },
      [=](int) {
        overAll([=] __device__(float V, unsigned) { return V * G + B; });
      });
  compare(
      "kernel, 4 MiB table; device buffer", 3,
      [](int) {
        overAll([] __device__(float X, unsigned I) {
          return annotated(X, Table, 0xfffff, Gain, Bias, I);
        });
      },
      [=](int) { byHand<0xfffff><<<Items / 256, 256>>>(Out, Buffer, G, B); });
  auto SmallByHand = [=](int) {
    byHand<511><<<Items / 256, 256>>>(Out, Buffer, G, B);
  };
  compare(
      "kernel, 2 kB table indexed per thread; global memory", 10,
      [](int) {
        overAll([] __device__(float X, unsigned I) {
          return annotated(X, Live<512>, 511, Gain, Bias, I);
        });
      },
      SmallByHand);
  compare(
      "kernel, ordinary function; __device__ function", 10,
      [=](int) { byHand<511, true><<<Items / 256, 256>>>(Out, Buffer, G, B); },
      SmallByHand);
  compareReference({G, B});
  compareWriteBack("launch, 1 KiB written back; cudaMemcpy both ways", 256,
                   500);
  compareWriteBack("launch, 64 MiB written back; cudaMemcpy both ways", Big, 3);
  compareRagged(100000);
  compareRagged(1000000);
}
