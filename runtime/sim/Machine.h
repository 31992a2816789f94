//===- Machine.h - The simulated devices ------------------------*- C++ -*-===//
//
// Each call of the CUDA API takes one lock, and work runs inside the call that
// first has to wait for it. IdleHost.h has the one exception.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_MACHINE_H
#define FERRY_SIM_MACHINE_H

#include "ferry/sim.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <bitset>
#include <cuda_runtime_api.h>
#include <mutex>
#include <vector>

#define FERRY_SIM_API extern "C" __attribute__((visibility("default")))

/// Returns the error of a step that fails.
#define FERRY_SIM_TRY(Step)                                                    \
  do {                                                                         \
    if (cudaError_t Failure = (Step))                                          \
      return Failure;                                                          \
  } while (false)

namespace ferry::sim {

constexpr unsigned MostDevices = 64;
constexpr int WarpSize = 32;
constexpr int MostThreadsPerBlock = 1024;
constexpr int Multiprocessors = 4, MostThreadsPerMultiprocessor = 2048,
              MostBlocksPerMultiprocessor = 32;
constexpr size_t DefaultSharedMemory = size_t(48) << 10;
constexpr size_t MostSharedMemory = size_t(227) << 10;
constexpr size_t MostParameterBytes = 32764;
constexpr size_t DeviceMemorySize = size_t(16) << 30;
constexpr size_t PitchAlignment = 512, MostPitch = 0x7fffffff;
constexpr unsigned Architecture = 90;

struct Device {
  /// The sticky error: after a kernel has failed, every call returns it until a
  /// reset.
  cudaError_t Fault = cudaSuccess;
  unsigned long long ContextId = 0;
  /// Only remembered: a thread here always has the same large stack.
  size_t StackLimit = 1024;
  /// The devices whose memory its kernels may access.
  std::bitset<MostDevices> Peers = {};
  size_t HeapLimit = 8 << 20, HeapUsed = 0;
  /// These settings are only remembered too.
  size_t PrintfLimit = 8 << 20, PendingLaunchLimit = 2048, FetchLimit = 64,
         PersistingLimit = 0;
  unsigned Flags = 0;
  cudaFuncCache CacheConfig = cudaFuncCachePreferNone;
};

struct Machine {
  std::recursive_mutex Lock;
  std::vector<Device> Devices;
  unsigned long long NextId = 1;
  unsigned long long Calls = 0;
  FerrySimCounters Counters = {};
  long CallsUntilFailure = -1;
  /// What kernels have printed, and stdout has yet to get.
  std::string Printed;
};

Machine &machine();
int &currentDevice();
cudaError_t &lastError();

/// Whether the program has enabled the access of device \p From to the memory
/// of device \p To.
bool canAccessPeer(int From, int To);

/// Runs the body of an API function under the lock, and notes its error.
cudaError_t api(llvm::function_ref<cudaError_t()> Body);
/// The same for a function that works on a device which has failed.
cudaError_t apiDespiteFault(llvm::function_ref<cudaError_t()> Body);

/// Writes what kernels have printed. As on a GPU, only a synchronization waits
/// for another thread that is using stdout.
void flushPrinted(bool Wait);

/// Runs a function of the program as a stream's work. It must not call the API.
void runHostFunction(llvm::function_ref<void()> Function);

inline cudaError_t require(bool Holds,
                           cudaError_t Otherwise = cudaErrorInvalidValue) {
  return Holds ? cudaSuccess : Otherwise;
}
inline bool isDevice(int Ordinal) {
  return Ordinal >= 0 && size_t(Ordinal) < machine().Devices.size();
}
inline cudaError_t checkDevice(int Ordinal) {
  return require(isDevice(Ordinal), cudaErrorInvalidDevice);
}
/// Stores a result where the program has asked for it.
template <class T, class U> cudaError_t answer(T *Out, U Value) {
  if (Out)
    *Out = Value;
  return require(Out);
}
/// The same for a result that the program may do without.
template <class T, class U> void answerIfAsked(T *Out, U Value) {
  answer(Out, Value);
}

/// Whether a test has asked for this allocation or copy to fail.
bool injectFailure();

void say(const llvm::Twine &Message);
/// Says it, and ends the process.
[[noreturn]] void die(const llvm::Twine &Message);
/// Says that the simulator cannot do \p What.
cudaError_t unsupported(const llvm::Twine &What);

} // namespace ferry::sim

#endif // FERRY_SIM_MACHINE_H
