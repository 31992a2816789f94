// What resident data costs on a GPU. resident.py builds and runs this.
// Each line has a name, Ferry's time, and that of the baseline, with tabs between.
#include "compare.h"
#include <cstring>
#include <memory>
#include <string>
#include <vector>

constexpr size_t KiB = 1 << 10, MiB = 1 << 20;

template <class Body> __global__ void forEach(size_t Count, Body Run) {
  if (size_t I = blockIdx.x * size_t(blockDim.x) + threadIdx.x; I < Count)
    Run(I);
}
template <class Body> void launch(size_t Count, Body Run) {
  forEach<<<(Count + 255) / 256, 256>>>(Count, Run);
}

/// It captures nothing that Ferry would look at, as in plain CUDA.
__global__ void byHand(size_t Count, uintptr_t First, uintptr_t Second,
                       uintptr_t Third) {
  if (size_t I = blockIdx.x * size_t(blockDim.x) + threadIdx.x; I < Count)
    reinterpret_cast<double *>(First)[I] +=
        reinterpret_cast<double *>(Second)[I] +
        3 * reinterpret_cast<double *>(Third)[I];
}

template <class Work> auto repeated(int Times, Work Each) {
  return [=] {
    for (int I = 0; I < Times; ++I)
      Each();
    return 0;
  };
}

struct Vectors {
  [[ferry::writeback]] std::vector<double> A;
  std::vector<double> B, C;

  explicit Vectors(size_t Bytes) : A(Bytes / 8, 1), B(A), C(A) {}
  void step() {
    launch(A.size(), [this](size_t I) { A[I] += B[I] + 3 * C[I]; });
  }
  void stepByPointers() {
    launch(A.size(), [A = A.data(), B = B.data(), C = C.data()](size_t I) {
      A[I] += B[I] + 3 * C[I];
    });
  }
};

void steps(const std::string &Size, size_t Bytes, int Launches) {
  constexpr int Rounds = 21;
  Vectors Own(Bytes);
  const size_t Count = Own.A.size();
  uintptr_t Device[3];
  for (uintptr_t &Each : Device) {
    double *Memory = onDevice<double>(Count);
    OK(cudaMemcpy(Memory, Own.B.data(), Bytes, cudaMemcpyHostToDevice));
    Each = reinterpret_cast<uintptr_t>(Memory);
  }
  auto Baseline = repeated(Launches, [&] {
    byHand<<<(Count + 255) / 256, 256>>>(Count, Device[0], Device[1],
                                         Device[2]);
  });
  compare(("a step over three vectors of " + Size + ", µs").c_str(), Rounds,
          1e6 / Launches, repeated(Launches, [&] { Own.step(); }), Baseline);
  compare("the same through pointers, µs", Rounds, 1e6 / Launches,
          repeated(Launches, [&] { Own.stepByPointers(); }), Baseline);
  EXPECT(Own.A.back() == 1 + 4.0 * 2 * Rounds * Launches);
  for (uintptr_t Each : Device)
    OK(cudaFree(reinterpret_cast<void *>(Each)));
}

void transfers() {
  constexpr size_t Bytes = 1024 * MiB, Count = Bytes / 8, PerPage = 512;
  constexpr int Rounds = 5;
  std::vector<std::vector<double>> Fresh(Rounds, std::vector<double>(Count, 1));
  std::vector<double> Plain(Count, 1);
  double *Device = onDevice<double>(Count), *Data = nullptr;
  auto Touch = [&] { launch(1, [=](size_t I) { ++Data[I]; }); };
  int Next = 0;
  compare(
      "first use of 1 GiB, ms", Rounds, 1e3,
      [&] { return Data = Fresh[Next++].data(), Touch(), 0; },
      [&] {
        return cudaMemcpy(Device, Plain.data(), Bytes, cudaMemcpyDefault);
      });
  auto ReadPages = [](const volatile double *From) {
    double Sum = 0;
    for (size_t I = 0; I < Count; I += PerPage)
      Sum += From[I];
    EXPECT(Sum >= Count / PerPage);
    return Sum;
  };
  compare(
      "reading it all back, ms", Rounds, 1e3,
      [&] { return ReadPages(Fresh[--Next].data()); },
      [&] {
        OK(cudaMemcpy(Plain.data(), Device, Bytes, cudaMemcpyDefault));
        return ReadPages(Plain.data());
      });
  OK(cudaFree(Device));
}

void scratch() {
  constexpr size_t Count = MiB;
  constexpr int Steps = 500;
  std::vector<double> Total(Count, 1);
  double *OnDevice = onDevice<double>(Count), *Kept = onDevice<double>(Count);
  auto Step = [](double *Sum, double *Own) {
    launch(Count, [=](size_t I) { Own[I] = 2; });
    launch(Count, [=](size_t I) { Sum[I] += Own[I]; });
  };
  compare("two kernels and 8 MiB of new scratch memory, µs", 11, 1e6 / Steps,
          repeated(Steps,
                   [&] {
                     Step(Total.data(),
                          std::unique_ptr<double[]>(new double[Count]).get());
                   }),
          repeated(Steps, [&] { Step(OnDevice, Kept); }));
}

/// Prints the time alone, since the baseline is another run.
template <class Work>
void alone(const std::string &Name, int Times, Work Each) {
  compare(Name.c_str(), 11, 1e6 / Times, repeated(Times, Each),
          [] { return 0; });
}

void rewriting() {
  for (auto [Size, Bytes, Times] :
       {std::tuple("128 KiB", 128 * KiB, 200), std::tuple("8 MiB", 8 * MiB, 20),
        std::tuple("256 MiB", 256 * MiB, 1)}) {
    Vectors Own(Bytes);
    alone(std::string("the host rewrites three vectors of ") + Size + ", µs",
          Times, [&] {
            for (std::vector<double> *Each : {&Own.A, &Own.B, &Own.C})
              std::fill(Each->begin(), Each->end(), 2);
            Own.step();
          });
    EXPECT(Own.A.back() == 10);
  }
}

struct Body {
  double Mass = 1;
  Body *Next = nullptr;
};

void scene() {
  std::vector<std::unique_ptr<Body>> Bodies(100000);
  for (auto &Each : Bodies)
    Each = std::make_unique<Body>();
  double *Out = onDevice<double>(Bodies.size());
  alone("a launch on 100,000 objects, of which one has changed, µs", 20, [&] {
    ++Bodies[7]->Mass;
    launch(Bodies.size(), [&, Out](size_t I) { Out[I] = Bodies[I]->Mass; });
  });
  EXPECT(result(Out + 7) == Bodies[7]->Mass);
}

void among(size_t Blocks) {
  std::vector<std::vector<double>> All(Blocks - 3,
                                       std::vector<double>(16 * KiB, 1));
  for (std::vector<double> &Each : All)
    launch(1, [Data = Each.data()](size_t I) { ++Data[I]; });
  Vectors Own(128 * KiB);
  alone("a launch, with 10,000 resident blocks alive, µs", 5000,
        [&] { Own.step(); });
}

int main(int Count, char **Words) {
  if (Count > 1 && std::strcmp(Words[1], "changes") == 0) {
    rewriting();
    scene();
  } else if (Count > 1) {
    among(std::atoi(Words[1]));
  } else {
    steps("128 KiB", 128 * KiB, 2000);
    steps("8 MiB", 8 * MiB, 2000);
    steps("256 MiB", 256 * MiB, 50);
    transfers();
    scratch();
  }
}
