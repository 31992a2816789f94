//===- LaunchHooks.cpp - The hooks for launches ---------------------------===//
//
// llvm-passes/host/InterceptLaunches.cpp makes programs call these. Each gets
// the arguments of a CUDA function, then that function, then whether the
// default stream is the per-thread one.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/KernelLimits.h"
#include "runtime/capture/LaunchBuilder.h"
#include "runtime/memory/KernelOutput.h"
#include "runtime/registry/Registry.h"

using namespace ferry::rt;

/// CUDA reads the arguments while it holds its locks, so they must not be on a
/// guarded page. Those of a <<<>>> launch are just above \p Frame.
static void openArguments(const Plan &P, void **Arguments, const void *Frame) {
  if (!Arguments || !ferry_heap_before_cuda_call)
    return;
  for (size_t I = 0; I < P.Kernel.Arguments.size(); ++I)
    if (reinterpret_cast<uintptr_t>(Arguments[I]) -
            reinterpret_cast<uintptr_t>(Frame) >
        ferry::format::HostPageSize)
      ferry_heap_before_cuda_call(Arguments[I], "cudaLaunchKernel");
}

template <class Launcher>
static cudaError_t launch(const void *Kernel, void **Arguments,
                          LaunchShape Shape, cudaStream_t Stream,
                          bool PerThread, Launcher Launch) {
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Kernel, P));
  if (!P)
    return Launch(Kernel, Arguments);
  if (Shape.Shared)
    FERRY_TRY(allowDefaultSharedMemory(*P));
  if (!Stream && PerThread)
    Stream = cudaStreamPerThread;
  const void *Frame = __builtin_frame_address(0);
  openArguments(*P, Arguments, Frame);
  ferry::format::DeferSignals Deferring(P->Kernel.UsesHeap);
  cudaError_t Result = cudaSuccess;
  auto Builder =
      LaunchBuilder::findRetained(*P, Arguments, Shape, Stream, Frame, Result);
  if (!Builder) {
    Builder = LaunchBuilder::get();
    Result = Builder->prepareLaunch(*P, Arguments, Shape, Stream, Frame);
  }
  if (!Result)
    Result = Launch(Builder->kernel(), Builder->arguments());
  // The program has chosen the grid by the occupancy of the general code.
  if (Result == cudaErrorCooperativeLaunchTooLarge &&
      Builder->kernel() != P->Launched) {
    P->Api.GetLastError();
    if (!(Result = Launch(P->Launched, Builder->arguments())))
      VariantSet::of(*P)->noteMisfit("a cooperative launch of this size");
  }
  Result = Builder->finishLaunch(Result);
  flushErrorLogs();
  return Result;
}

FERRY_EXPORT cudaError_t ferry_launch(const void *Kernel, dim3 Grid, dim3 Block,
                                      void **Arguments, size_t Shared,
                                      cudaStream_t Stream,
                                      decltype(&cudaLaunchKernel) Original,
                                      int PerThread) {
  return launch(Kernel, Arguments, {Block, Shared}, Stream, PerThread,
                [&](const void *Launched, void **All) {
                  return Original(Launched, Grid, Block, All, Shared, Stream);
                });
}

FERRY_EXPORT cudaError_t ferry_launch_ex(
    const cudaLaunchConfig_t *Configuration, const void *Kernel,
    void **Arguments, decltype(&cudaLaunchKernelExC) Original, int PerThread) {
  if (!Configuration)
    return Original(Configuration, Kernel, Arguments);
  return launch(Kernel, Arguments,
                {Configuration->blockDim, Configuration->dynamicSmemBytes},
                Configuration->stream, PerThread,
                [&](const void *Launched, void **All) {
                  return Original(Configuration, Launched, All);
                });
}
