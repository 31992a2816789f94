//===- MultiDeviceHooks.cpp - One launch on several devices ---------------===//
//
// The hook for cudaLaunchCooperativeKernelMultiDevice, which CUDA 13 has
// dropped. Each device gets a copy of the host data, in the order of its
// stream.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/KernelLimits.h"
#include "runtime/capture/LaunchBuilder.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/registry/Registry.h"

#if CUDART_VERSION < 13000

using namespace ferry::rt;

namespace {

struct DeviceLaunch {
  int Device;
  LaunchBuilder::Handle Builder;
};

/// Makes \p Launch name the carrier and its arguments, and leaves the device of
/// its stream current. \p Prepared gets what must be finished after the launch.
cudaError_t prepare(const Cuda &Api, cudaLaunchParams &Launch, bool IsAlone,
                    std::vector<DeviceLaunch> &Prepared) {
  int Device = 0;
  FERRY_TRY(Api.StreamGetDevice(Launch.stream, &Device));
  FERRY_TRY(Api.SetDevice(Device));
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Launch.func, P));
  if (!P)
    return cudaSuccess;
  FERRY_TRY(allowDefaultSharedMemory(*P));
  Prepared.push_back({Device, LaunchBuilder::get()});
  LaunchBuilder &Builder = *Prepared.back().Builder;
  FERRY_TRY(Builder.prepareLaunch(*P, Launch.args,
                                  {Launch.blockDim, Launch.sharedMem},
                                  Launch.stream, IsAlone ? &Launch : nullptr));
  Launch.func = const_cast<void *>(Builder.kernel());
  Launch.args = Builder.arguments();
  return cudaSuccess;
}

} // namespace

FERRY_EXPORT cudaError_t ferry_launch_multi_device(
    cudaLaunchParams *Given, unsigned Count, unsigned Flags,
    cudaError_t (*Original)(cudaLaunchParams *, unsigned, unsigned), int) {
  // CUDA demands the same kernel on each device.
  const Plan *P = nullptr;
  if (Given && Count)
    FERRY_TRY(findPlan(Given->func, P));
  if (!P)
    return Original(Given, Count, Flags);
  const Cuda &Api = P->Api;
  if (!Api.has(Api.StreamGetDevice))
    return refuse(*P, "a launch on several devices needs CUDA 12.8",
                  "launch on each device with cudaLaunchCooperativeKernel");

  int Current = 0;
  FERRY_TRY(Api.GetDevice(&Current));
  std::vector<cudaLaunchParams> Launches(Given, Given + Count);
  std::vector<DeviceLaunch> Prepared;
  cudaError_t Result = cudaSuccess;
  for (cudaLaunchParams &Launch : Launches)
    if (!Result)
      Result = prepare(Api, Launch, Count == 1, Prepared);
  if (!Result)
    Result = Original(Launches.data(), Count, Flags);
  for (DeviceLaunch &Each : Prepared) {
    Api.SetDevice(Each.Device);
    Result = Each.Builder->finishLaunch(Result);
  }
  Api.SetDevice(Current);
  return Result;
}

#endif
