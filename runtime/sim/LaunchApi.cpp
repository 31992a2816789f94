//===- LaunchApi.cpp - Launching kernels, and asking about them -----------===//

#include "runtime/sim/KernelCall.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace ferry;
using namespace ferry::sim;

namespace {

/// Keeps parameters apart, and aligns them for any type.
constexpr size_t ParameterSpacing = 512;

bool isValidShape(dim3 Grid, dim3 Block, int MostThreads) {
  uint64_t Threads = countOf(Block);
  return Threads && Threads <= uint64_t(MostThreads) &&
         Block.x <= MostThreadsPerBlock && Block.y <= MostThreadsPerBlock &&
         Block.z <= 64 && Grid.x && Grid.y && Grid.z && Grid.x < 1U << 31 &&
         Grid.y < 1U << 16 && Grid.z < 1U << 16;
}

/// Registers are no limit here, as they can be on a GPU.
int blocksPerMultiprocessor(const LoadedKernel &Kernel, size_t Threads,
                            size_t DynamicShared) {
  if (Threads > size_t(Kernel.MostThreads) ||
      DynamicShared > Kernel.MostDynamicShared)
    return 0;
  return static_cast<int>(std::min<size_t>(
      {MostBlocksPerMultiprocessor,
       MostThreadsPerMultiprocessor / llvm::alignTo(Threads, WarpSize),
       (MostSharedMemory + ReservedSharedMemory) /
           (Kernel.StaticShared + DynamicShared + ReservedSharedMemory)}));
}

void run(KernelCall &Call, const LoadedKernel &Kernel, int Device) {
  Grid Launch;
  Launch.Number = machine().NextId++;
  Launch.KernelName = Kernel.Name;
  Launch.Entry = Kernel.Entry;
  Launch.Blocks = Call.Parameters.gridDim;
  Launch.Threads = Call.Parameters.blockDim;
  Launch.Device = Device;
  Launch.Arguments = Call.Arguments.data();
  Launch.StaticShared = Kernel.StaticShared;
  Launch.Shared = *Kernel.Shared;
  Launch.Shared[DynamicSharedIndex].Size = Call.Parameters.sharedMemBytes;
  for (size_t I = 0; I < Call.Arguments.size(); ++I) {
    Region &Parameter = Launch.Private.emplace_back();
    Parameter.Address = Parameter.Bytes =
        static_cast<char *>(Call.Arguments[I]);
    Parameter.Size = Kernel.ParameterSizes[I];
    Parameter.Type = cudaMemoryTypeUnregistered;
    Parameter.ReadOnly = true;
    Parameter.Carried = Call.Carried[I];
    Parameter.Name = "the kernel's parameter " + std::to_string(I + 1);
  }
  // Cooperative groups expect its size, and then a counter for their barrier.
  uint32_t Workspace[2] = {sizeof Workspace, 0};
  if (Call.Cooperative) {
    Region &Own = Launch.Private.emplace_back();
    Launch.Workspace = Own.Address = Own.Bytes =
        reinterpret_cast<char *>(Workspace);
    Own.Size = sizeof Workspace;
    Own.Device = Device;
  }
  int Caller = std::exchange(currentDevice(), Device);
  machine().Devices[Device].Fault = execute(Launch);
  currentDevice() = Caller;
}

struct Configuration {
  dim3 Grid, Block;
  size_t Shared;
  cudaStream_t Stream;
};

/// Launches nest only through their arguments. No vector, because a static
/// destructor may launch after the thread's variables are destroyed.
thread_local std::array<Configuration, 16> Pushed;
thread_local size_t PushedCount = 0;

} // namespace

cudaError_t sim::makeKernelNode(const cudaKernelNodeParams &Given,
                                Operation &Node) {
  LoadedKernel *Kernel = nullptr;
  if (cudaError_t Error = findKernel(Given.func, Kernel))
    return Error;
  if (!isValidShape(Given.gridDim, Given.blockDim, Kernel->MostThreads) ||
      Given.sharedMemBytes > Kernel->MostDynamicShared ||
      Kernel->ParameterBytes > MostParameterBytes ||
      (!Given.kernelParams && !Kernel->ParameterSizes.empty()))
    return cudaErrorInvalidValue;

  auto Call = std::make_shared<KernelCall>();
  auto Room = [](size_t Size) {
    return llvm::alignTo(Size + 1, ParameterSpacing);
  };
  size_t Bytes = ParameterSpacing;
  for (size_t Size : Kernel->ParameterSizes)
    Bytes += Room(Size);
  Call->Storage.resize(Bytes);
  char *Next = Call->Storage.data();
  Next += -reinterpret_cast<uintptr_t>(Next) & (ParameterSpacing - 1);
  for (size_t Size : Kernel->ParameterSizes) {
    const void *Argument = Given.kernelParams[Call->Arguments.size()];
    std::memcpy(Next, Argument, Size);
    Call->Carried.push_back(takeParameterMap(Argument));
    Call->Arguments.push_back(Next);
    Next += Room(Size);
  }
  Call->Parameters = Given;
  Call->Parameters.kernelParams = Call->Arguments.data();
  Node.Run = [Call, Kernel, Device = currentDevice()] {
    run(*Call, *Kernel, Device);
  };
  Node.Call = Call;
  return cudaSuccess;
}

cudaError_t sim::makeCooperative(KernelCall &Call) {
  const cudaKernelNodeParams &Given = Call.Parameters;
  LoadedKernel *Kernel = nullptr;
  if (cudaError_t Error = findKernel(Given.func, Kernel))
    return Error;
  const uint64_t Room =
      uint64_t(Multiprocessors) *
      blocksPerMultiprocessor(*Kernel, countOf(Given.blockDim),
                              Given.sharedMemBytes);
  if (countOf(Given.gridDim) > Room) {
    say("kernel '" + Kernel->Name + "' is launched cooperatively with " +
        llvm::Twine(countOf(Given.gridDim)) +
        " blocks, but the simulated device holds " + llvm::Twine(Room));
    return cudaErrorCooperativeLaunchTooLarge;
  }
  Call.Cooperative = true;
  return cudaSuccess;
}

FERRY_SIM_API unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block,
                                                   size_t Shared,
                                                   cudaStream_t Stream) {
  if (PushedCount == Pushed.size())
    return lastError() = unsupported("launches nested so deeply in arguments");
  Pushed[PushedCount++] = {Grid, Block, Shared, Stream};
  return 0;
}

FERRY_SIM_API cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                                     size_t *Shared,
                                                     cudaStream_t *Stream) {
  Configuration Top =
      PushedCount ? Pushed[--PushedCount] : Configuration{0, 0, 0, nullptr};
  *Grid = Top.Grid;
  *Block = Top.Block;
  *Shared = Top.Shared;
  *Stream = Top.Stream;
  return cudaSuccess;
}

static cudaError_t launch(const void *Kernel, dim3 Grid, dim3 Block,
                          void **Arguments, size_t Shared, cudaStream_t Stream,
                          bool Cooperative) {
  return api([&] {
    CUstream_st *Queue = findStream(Stream);
    if (!Queue || Queue->Device != currentDevice())
      return cudaErrorInvalidResourceHandle;
    // CUDA 12 has a code of its own for a launch that no kernel could make.
    if (CUDART_VERSION < 13000 &&
        !isValidShape(Grid, Block, MostThreadsPerBlock))
      return refuseIn(*Queue, cudaErrorInvalidConfiguration);
    Operation Node;
    cudaError_t Error =
        makeKernelNode({const_cast<void *>(Kernel), Grid, Block,
                        static_cast<unsigned>(Shared), Arguments, nullptr},
                       Node);
    if (!Error && Cooperative)
      Error = makeCooperative(*Node.Call);
    return Error ? refuseIn(*Queue, Error) : enqueue(Stream, std::move(Node));
  });
}

FERRY_SIM_API cudaError_t cudaLaunchKernel(const void *Kernel, dim3 Grid,
                                           dim3 Block, void **Arguments,
                                           size_t Shared, cudaStream_t Stream) {
  return launch(Kernel, Grid, Block, Arguments, Shared, Stream, false);
}

FERRY_SIM_API cudaError_t cudaLaunchCooperativeKernel(const void *Kernel,
                                                      dim3 Grid, dim3 Block,
                                                      void **Arguments,
                                                      size_t Shared,
                                                      cudaStream_t Stream) {
  return launch(Kernel, Grid, Block, Arguments, Shared, Stream, true);
}

#if CUDART_VERSION < 13000
FERRY_SIM_API cudaError_t cudaLaunchCooperativeKernelMultiDevice(
    cudaLaunchParams *Launches, unsigned Count, unsigned) {
  return api([&] {
    // Each launch needs the same kernel, and a stream on a device of its own.
    llvm::SmallSetVector<int, 8> Devices;
    for (const cudaLaunchParams &Each : llvm::ArrayRef(Launches, Count)) {
      CUstream_st *Stream = findStream(Each.stream);
      if (!Stream || Stream != Each.stream)
        return cudaErrorInvalidResourceHandle;
      if (Each.func != Launches->func || !Devices.insert(Stream->Device))
        return cudaErrorInvalidValue;
    }
    int Caller = currentDevice();
    cudaError_t Error = Count ? cudaSuccess : cudaErrorInvalidValue;
    for (unsigned I = 0; I < Count && !Error; ++I) {
      const cudaLaunchParams &Each = Launches[I];
      currentDevice() = Devices[I];
      Error = cudaLaunchKernel(Each.func, Each.gridDim, Each.blockDim,
                               Each.args, Each.sharedMem, Each.stream);
    }
    currentDevice() = Caller;
    return Error;
  });
}
#endif

FERRY_SIM_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *How,
                                              const void *Kernel,
                                              void **Arguments) {
  bool Cooperative = false;
  for (const cudaLaunchAttribute &Each :
       llvm::ArrayRef(How->attrs, How->numAttrs)) {
    if (Each.id == cudaLaunchAttributeClusterDimension)
      return api([] { return unsupported("thread block clusters"); });
    Cooperative |=
        Each.id == cudaLaunchAttributeCooperative && Each.val.cooperative;
  }
  return launch(Kernel, How->gridDim, How->blockDim, Arguments,
                How->dynamicSmemBytes, How->stream, Cooperative);
}

FERRY_SIM_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *Out,
                                                const void *Handle) {
  return api([&] {
    LoadedKernel *Kernel = nullptr;
    if (cudaError_t Error = findKernel(Handle, Kernel))
      return Error;
    *Out = {};
    Out->sharedSizeBytes = Kernel->StaticShared;
    Out->maxThreadsPerBlock = Kernel->MostThreads;
    Out->maxDynamicSharedSizeBytes =
        static_cast<int>(Kernel->MostDynamicShared);
    Out->ptxVersion = Out->binaryVersion =
        static_cast<int>(Kernel->CompiledFor);
    return cudaSuccess;
  });
}

/// The other attributes are hints.
FERRY_SIM_API cudaError_t cudaFuncSetAttribute(const void *Handle,
                                               cudaFuncAttribute Which,
                                               int Value) {
  return api([&] {
    LoadedKernel *Kernel = nullptr;
    cudaError_t Error = findKernel(Handle, Kernel);
    if (Error || Which != cudaFuncAttributeMaxDynamicSharedMemorySize)
      return Error;
    if (Value < 0 || Value + Kernel->StaticShared > MostSharedMemory)
      return cudaErrorInvalidValue;
    Kernel->MostDynamicShared = Value;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaFuncSetCacheConfig(const void *Handle,
                                                 cudaFuncCache) {
  return api([&] {
    LoadedKernel *Kernel = nullptr;
    return findKernel(Handle, Kernel);
  });
}

FERRY_SIM_API cudaError_t cudaGetKernel(cudaKernel_t *Out, const void *Handle) {
  return api([&] {
    LoadedKernel *Kernel = nullptr;
    cudaError_t Error = findKernel(Handle, Kernel);
    if (!Error)
      *Out = static_cast<cudaKernel_t>(const_cast<void *>(aliasOf(Handle)));
    return Error;
  });
}

FERRY_SIM_API cudaError_t cudaKernelSetAttributeForDevice(
    cudaKernel_t Handle, cudaFuncAttribute Which, int Value, int Device) {
  return api([&] {
    if (Device < 0 || size_t(Device) >= machine().Devices.size())
      return cudaErrorInvalidDevice;
    int Caller = std::exchange(currentDevice(), Device);
    cudaError_t Error = cudaFuncSetAttribute(Handle, Which, Value);
    currentDevice() = Caller;
    return Error;
  });
}

FERRY_SIM_API cudaError_t
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *Handle, int Threads, size_t Shared, unsigned) {
  return api([&] {
    LoadedKernel *Kernel = nullptr;
    cudaError_t Error = !Blocks || Threads <= 0 ? cudaErrorInvalidValue
                                                : findKernel(Handle, Kernel);
    if (!Error)
      *Blocks = blocksPerMultiprocessor(*Kernel, Threads, Shared);
    return Error;
  });
}

FERRY_SIM_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *Blocks, const void *Handle, int Threads, size_t Shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      Blocks, Handle, Threads, Shared, 0);
}
