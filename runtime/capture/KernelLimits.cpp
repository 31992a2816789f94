//===- KernelLimits.cpp - Room for what Ferry adds to a kernel ------------===//

#include "runtime/capture/KernelLimits.h"

#include "runtime/memory/DeviceContext.h"
#include "runtime/memory/KernelOutput.h"

#include <map>

using namespace ferry;
using namespace ferry::rt;

namespace {

constexpr uint64_t Levels = 64;
/// Small frames get more levels.
constexpr uint64_t MinRecursionRoom = 4096;
/// CUDA allows 512 KiB of local memory, and keeps some for itself.
constexpr uint64_t MaxStackLimit = uint64_t(500) << 10;

struct ContextState {
  /// The most stack that a kernel has wanted, and the limit that resulted.
  uint64_t Wanted = 0, Granted = 0;
  uint64_t ErrorLog = 0;
  /// What each SetUpKernel has been launched for.
  struct Told {
    uint64_t StackLimit = 0, ErrorLog = 0;
    /// The handle of a kernel that recurses, in the same file.
    const void *Recursive = nullptr;
  };
  std::map<const void *, Told> Modules;
};

/// The driver sets a stack aside for each thread that the device can hold. They
/// get at most a quarter of its memory, and half of what is free.
cudaError_t affordableLimit(const Cuda &Api, uint64_t Limit, uint64_t &Most) {
  Most = MaxStackLimit;
  if (!Api.has(Api.MemGetInfo))
    return cudaSuccess;
  int Device = 0, Processors = 0, ThreadsEach = 0;
  size_t Free = 0, Total = 0;
  FERRY_TRY(Api.GetDevice(&Device));
  FERRY_TRY(Api.DeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount,
                                   Device));
  FERRY_TRY(Api.DeviceGetAttribute(
      &ThreadsEach, cudaDevAttrMaxThreadsPerMultiProcessor, Device));
  FERRY_TRY(Api.MemGetInfo(&Free, &Total));
  uint64_t Threads = uint64_t(Processors) * ThreadsEach;
  Most = std::min({Most, Total / 4 / Threads, Limit + Free / 2 / Threads});
  return cudaSuccess;
}

cudaError_t raiseStackLimit(const Plan &P, ContextState &State, size_t &Limit) {
  const Cuda &Api = P.Api;
  // The driver gives a thread the larger of the limit and the kernel's frame.
  cudaFuncAttributes Kernel;
  FERRY_TRY(Api.FuncGetAttributes(&Kernel, P.Launched));
  const uint64_t Wanted =
      Kernel.localSizeBytes + P.Stack.Entry +
      std::max(Levels * P.Stack.PerLevel, MinRecursionRoom) + P.Stack.Reserve;
  FERRY_TRY(Api.DeviceGetLimit(&Limit, cudaLimitStackSize));
  if (Limit >= Wanted || (State.Wanted >= Wanted && State.Granted == Limit))
    return cudaSuccess;
  RelaxedCapture Relaxed(Api);
  uint64_t Most = 0;
  FERRY_TRY(affordableLimit(Api, Limit, Most));
  if (Most > Limit)
    FERRY_TRY(Api.DeviceSetLimit(cudaLimitStackSize, std::min(Wanted, Most)));
  FERRY_TRY(Api.DeviceGetLimit(&Limit, cudaLimitStackSize));
  State.Wanted = Wanted;
  State.Granted = Limit;
  return cudaSuccess;
}

struct ContextStates {
  /// Another thread must not lower what this one has raised.
  std::mutex Lock;
  std::map<DeviceContext *, ContextState> Each;
};

ContextStates &contextStates() {
  static ContextStates &Only = *new ContextStates;
  return Only;
}

cudaError_t setUp(const Plan &P, bool MayRaise) {
  const Cuda &Api = P.Api;
  DeviceContext *Context = nullptr;
  FERRY_TRY(DeviceContext::current(Api, Context));
  std::lock_guard Guard(contextStates().Lock);
  ContextState &State = contextStates().Each[Context];
  size_t Limit = 0;
  if (P.Kernel.Recurses)
    FERRY_TRY(MayRaise ? raiseStackLimit(P, State, Limit)
                       : Api.DeviceGetLimit(&Limit, cudaLimitStackSize));
  if (!P.SetUpKernel || !Api.has(Api.LaunchKernel))
    return cudaSuccess;
  ContextState::Told &Told = State.Modules[P.SetUpKernel];
  if ((!P.Kernel.Recurses || Told.StackLimit == Limit) &&
      (!P.Kernel.WritesLog || Told.ErrorLog))
    return cudaSuccess;

  RelaxedCapture Relaxed(Api);
  if (P.Kernel.WritesLog && !State.ErrorLog)
    FERRY_TRY(addErrorLog(Api, State.ErrorLog));
  uint64_t Room =
      Limit ? std::max(Limit, P.Stack.Reserve + 1) - P.Stack.Reserve : 0;
  void *Arguments[] = {&Room, &State.ErrorLog};
  cudaStream_t Stream = nullptr;
  FERRY_TRY(Context->ownStream(Api, Stream));
  FERRY_TRY(Api.LaunchKernel(P.SetUpKernel, 1, 1, Arguments, 0, Stream));
  FERRY_TRY(Api.StreamSynchronize(Stream));
  Told.ErrorLog = State.ErrorLog;
  if (P.Kernel.Recurses)
    Told = {Limit, State.ErrorLog, P.Handle};
  return cudaSuccess;
}

} // namespace

cudaError_t rt::setUpContext(const Plan &P) {
  return setUp(P, /*MayRaise=*/true);
}

cudaError_t rt::followStackLimit(const Plan &P) {
  return setUp(P, /*MayRaise=*/false);
}

std::set<const void *> rt::recursiveKernels() {
  std::set<const void *> Kernels;
  std::lock_guard Guard(contextStates().Lock);
  for (const auto &[Context, State] : contextStates().Each)
    for (const auto &[Module, Told] : State.Modules)
      if (Told.Recursive)
        Kernels.insert(Told.Recursive);
  return Kernels;
}

cudaError_t rt::allowDefaultSharedMemory(const Plan &P) {
  constexpr int Default = 48 << 10;
  const Cuda &Api = P.Api;
  if (!P.Kernel.AddsSharedMemory || !Api.has(Api.FuncSetAttribute))
    return cudaSuccess;
  cudaFuncAttributes Carrier;
  FERRY_TRY(Api.FuncGetAttributes(&Carrier, P.Launched));
  int Static = static_cast<int>(Carrier.sharedSizeBytes);
  // Otherwise it has been set, here or by the program.
  if (Static + Carrier.maxDynamicSharedSizeBytes != Default)
    return cudaSuccess;
  int Device = 0, Most = 0;
  FERRY_TRY(Api.GetDevice(&Device));
  FERRY_TRY(Api.DeviceGetAttribute(
      &Most, cudaDevAttrMaxSharedMemoryPerBlockOptin, Device));
  return Api.FuncSetAttribute(P.Launched,
                              cudaFuncAttributeMaxDynamicSharedMemorySize,
                              std::min(Default, Most - Static));
}
