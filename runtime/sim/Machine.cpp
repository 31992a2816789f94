//===- Machine.cpp - The simulated devices --------------------------------===//

#include "runtime/sim/Machine.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cstdio>
#include <cstdlib>
#include <link.h>
#include <utility>

using namespace ferry;
using namespace ferry::sim;

void sim::die(const llvm::Twine &Message) {
  say(Message);
  std::_Exit(1);
}

/// Never destroyed, because a static destructor may launch.
Machine &sim::machine() {
  static Machine &Only = *[] {
    unsigned Count = 1;
    if (const char *Asked = std::getenv("FERRY_SIM_DEVICES"))
      if (llvm::StringRef(Asked).getAsInteger(10, Count) || !Count ||
          Count > MostDevices)
        die(llvm::Twine("FERRY_SIM_DEVICES is '") + Asked +
            "', but must be a number from 1 to " + llvm::Twine(MostDevices));
    auto *Made = new Machine;
    Made->Devices.resize(Count);
    for (Device &Each : Made->Devices)
      Each.ContextId = Made->NextId++;
    return Made;
  }();
  return Only;
}

int &sim::currentDevice() {
  thread_local int Ordinal = 0;
  return Ordinal;
}

cudaError_t &sim::lastError() {
  thread_local cudaError_t Last = cudaSuccess;
  return Last;
}

bool sim::canAccessPeer(int From, int To) {
  return machine().Devices[From].Peers[To];
}

static thread_local bool InHostFunction = false;

/// On a GPU the function has a thread of its own, and so its own last error.
void sim::runHostFunction(llvm::function_ref<void()> Function) {
  llvm::SaveAndRestore Inside(InHostFunction, true);
  llvm::SaveAndRestore Last(lastError(), cudaSuccess);
  Function();
}

cudaError_t sim::apiDespiteFault(llvm::function_ref<cudaError_t()> Body) {
  if (InHostFunction)
    return lastError() = cudaErrorNotPermitted;
  std::lock_guard Guard(machine().Lock);
  ++machine().Calls;
  cudaError_t Result = Body();
  flushPrinted(/*Wait=*/false);
  if (Result && Result != cudaErrorNotReady)
    lastError() = Result;
  return Result;
}

cudaError_t sim::api(llvm::function_ref<cudaError_t()> Body) {
  return apiDespiteFault([&] {
    const cudaError_t &Fault = machine().Devices[currentDevice()].Fault;
    cudaError_t Result = Fault ? Fault : Body();
    return Fault ? Fault : Result;
  });
}

void sim::flushPrinted(bool Wait) {
  std::string &Text = machine().Printed;
  if (Text.empty() || (!Wait && ftrylockfile(stdout) != 0))
    return;
  std::fwrite(Text.data(), 1, Text.size(), stdout);
  Text.clear();
  if (!Wait)
    funlockfile(stdout);
}

bool sim::injectFailure() {
  long &Left = machine().CallsUntilFailure;
  if (Left < 0)
    return false;
  return Left-- == 0;
}

void sim::say(const llvm::Twine &Message) {
  std::fprintf(stderr, "ferry-sim: %s\n", Message.str().c_str());
}

cudaError_t sim::unsupported(const llvm::Twine &What) {
  say("the simulator does not support " + What);
  return cudaErrorNotSupported;
}

FerrySimCounters ferry_sim_counters() {
  std::lock_guard Guard(machine().Lock);
  return machine().Counters;
}

bool ferry_sim_fail_after(long Calls) {
  std::lock_guard Guard(machine().Lock);
  return std::exchange(machine().CallsUntilFailure, Calls) >= 0;
}

/// \p Answer is what cudaGetErrorName(cudaErrorUnknown) gave the program. With
/// a static CUDA runtime in it, that string is not in this library.
FERRY_SIM_API void ferry_sim_check_runtime(const char *Answer) {
  Dl_info Answerer, Self;
  bool IsOurs =
      dladdr(Answer, &Answerer) &&
      dladdr(reinterpret_cast<void *>(&ferry_sim_check_runtime), &Self) &&
      Answerer.dli_fbase == Self.dli_fbase;
  auto IsCudart = [](dl_phdr_info *Library, size_t, void *) -> int {
    return llvm::StringRef(Library->dlpi_name).contains("libcudart.so");
  };
  if (!IsOurs || dl_iterate_phdr(IsCudart, nullptr))
    die("this program is linked with both libferry_sim and the real CUDA "
        "runtime; drop -lcudart or -lcudart_static to use the simulator, or "
        "build with gpu.cfg to use a GPU");
}
