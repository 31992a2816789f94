// compare REFERENCE.so CANDIDATE: runs each function of programs.py in CANDIDATE
// on edge values, and compares with the host's. CANDIDATE is a library with its
// assembly in CANDIDATE.s, or a cubin with its PTX there.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fstream>
#include <limits>
#include <regex>
#include <string>
#include <vector>

using Wide = unsigned __int128;
struct Row {
  Wide Slots[3];
};

template <class T> std::vector<Wide> realEdges() {
  using Limits = std::numeric_limits<T>;
  std::vector<Wide> All;
  for (T X :
       {T(0), T(0.5), std::nextafter(T(0.5), T(0)), T(1), T(1.5), T(2.5),
        T(0.1), T(3), T(127.9), T(8388609), T(3e9), T(1e19), T(1e30),
        Limits::min(), Limits::denorm_min(), Limits::max(), Limits::infinity(),
        Limits::quiet_NaN(), Limits::signaling_NaN()}) {
    for (T Signed : {X, -X})
      std::memcpy(&All.emplace_back(), &Signed, sizeof Signed);
  }
  return All;
}

std::vector<Wide> edgesOf(const std::string &Type) {
  if (Type == "float" || Type == "double")
    return Type == "float" ? realEdges<float>() : realEdges<double>();
  std::vector<Wide> All;
  if (Type[0] != 'i') {
    for (Wide Bits :
         {0, 1, 0x80, 0x400, 0x3800, 0x3c00, 0x3f00, 0x3f80, 0x4020, 0x4100,
          0x5555, 0x7bff, 0x7c00, 0x7c01, 0x7f7f, 0x7f80, 0x7f81, 0x7fff})
      All.insert(All.end(), {Bits, Bits | 0x8000});
    return All;
  }
  int Width = std::stoi(Type.substr(1));
  Wide Sign = Wide(1) << (Width - 1),
       Noise = Wide(0x9e3779b97f4a7c15) << 64 | 0xf39cc0605cedc835;
  for (Wide X :
       {Wide(0), Wide(1), Wide(2), Wide(7), Wide(Width), Wide(Width + 1), Sign,
        Sign - 1, Sign / 2, Noise, Noise * 3, Noise >> 77})
    All.insert(All.end(), {X, -X, ~X});
  return All;
}

template <class T> bool isClose(const Row &A, const Row &B) {
  T X, Y;
  std::memcpy(&X, &A, sizeof X);
  std::memcpy(&Y, &B, sizeof Y);
  return std::fabs(X - Y) <=
         8 * (std::numeric_limits<T>::epsilon() * std::fabs(X) +
              std::numeric_limits<T>::denorm_min());
}

void check(bool Fine, const std::string &What) {
  if (!Fine)
    std::printf("cannot run %s\n", What.c_str()), std::exit(1);
}

std::vector<Row> runOnHost(void *Library, const std::string &Name,
                           const std::vector<Row> &In) {
  auto *Function = reinterpret_cast<void (*)(const Row *, Row *)>(
      dlsym(Library, Name.c_str()));
  check(Function, Name);
  std::vector<Row> Out(In.size());
  std::memset(Out.data(), 0x5a, Out.size() * sizeof(Row));
  for (size_t I = 0; I < In.size(); ++I)
    Function(&In[I], &Out[I]);
  return Out;
}

std::vector<Row> runOnDevice(cudaLibrary_t Library, const std::string &Name,
                             const std::vector<Row> &In) {
  static void *Buffers[2];
  size_t Bytes = In.size() * sizeof(Row);
  for (void *&Buffer : Buffers)
    check(Buffer || !cudaMalloc(&Buffer, 1 << 20), Name);
  void *Arguments[] = {&Buffers[0], &Buffers[1]};
  cudaKernel_t Kernel;
  std::vector<Row> Out(In.size());
  check(!cudaLibraryGetKernel(&Kernel, Library, Name.c_str()) &&
            !cudaMemcpy(Buffers[0], In.data(), Bytes, cudaMemcpyHostToDevice) &&
            !cudaMemset(Buffers[1], 0x5a, Bytes) &&
            !cudaLaunchKernel(Kernel, In.size(), 1, Arguments, 0, nullptr) &&
            !cudaMemcpy(Out.data(), Buffers[1], Bytes, cudaMemcpyDeviceToHost),
        Name);
  return Out;
}

void show(const char *What, const Row &R) {
  std::printf("  %s", What);
  for (Wide Slot : R.Slots)
    std::printf(" %016lx%016lx", uint64_t(Slot >> 64), uint64_t(Slot));
  std::puts("");
}

int main(int, char **Words) {
  std::string Path = Words[2];
  void *Reference = dlopen(Words[1], RTLD_NOW),
       *OnHost = dlopen(Words[2], RTLD_NOW);
  cudaLibrary_t OnDevice = nullptr;
  check(Reference, Words[1]);
  check(OnHost || !cudaLibraryLoadFromFile(&OnDevice, Words[2], nullptr,
                                           nullptr, 0, nullptr, nullptr, 0),
        Path);

  int Count = 0, Wrong = 0;
  std::ifstream Listing(Path + ".s");
  const std::regex Start(R"((?:\.entry |\.globl\t)(([a-z0-9]+)_\w+))");
  for (std::string Line; std::getline(Listing, Line);) {
    std::smatch Found;
    if (Line.find(OnHost ? ".globl" : ".entry") == Line.npos ||
        !std::regex_search(Line, Found, Start))
      continue;
    std::string Name = Found[1];
    std::vector<Wide> Edges = edgesOf(Found[2]);
    std::vector<Row> In;
    for (Wide A : Edges)
      for (Wide B : Edges)
        In.push_back({A, B, Edges[In.size() * 7 / 5 % Edges.size()]});
    std::vector<Row> Want = runOnHost(Reference, Name, In),
                     Got = OnHost ? runOnHost(OnHost, Name, In)
                                  : runOnDevice(OnDevice, Name, In);
    ++Count;
    for (size_t I = 0; I < In.size(); ++I) {
      if (!std::memcmp(&Want[I], &Got[I], sizeof(Row)) ||
          (Name.find("_rough") != Name.npos &&
           (Name[0] == 'f' ? isClose<float> : isClose<double>)(Want[I],
                                                               Got[I])))
        continue;
      std::printf("%s differs\n", Name.c_str());
      show("for ", In[I]), show("want", Want[I]), show("got ", Got[I]);
      ++Wrong;
      break;
    }
  }
  std::printf("%d functions, %d wrong\n", Count, Wrong);
  return Wrong || !Count;
}
