//===- Launches.cpp - Report the launches that CUDA refuses ---------------===//

#include "tools/session/run/Launches.h"

#include "llvm-passes/support/Diagnostics.h"
#include "runtime/support/CudaApi.h"
#include "tools/session/run/KernelNames.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>
#include <mutex>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" std::remove_pointer_t<decltype(rt::VariantApi::RegisterFunction)>
    __cudaRegisterFunction;

namespace {
struct Launch {
  const void *Kernel;
  dim3 Grid, Block;
  size_t Shared;
  cudaError_t Status;
};

struct {
  std::mutex Lock;
  DenseMap<const void *, std::string> Symbols;
  /// The first that was refused since the cell last took an error.
  std::optional<Launch> Refused;
  /// The error of a launch that an earlier cell has reported.
  std::atomic<cudaError_t> Reported = cudaSuccess;
} Seen;
} // namespace

static cudaError_t note(const Launch &Tried) {
  if (Tried.Status) {
    std::lock_guard Guard(Seen.Lock);
    if (!Seen.Refused)
      Seen.Refused = Tried;
  }
  return Tried.Status;
}

void repl::registerKernel(void **Module, const void *Handle, const char *,
                          const char *Symbol, int, void *, void *, void *,
                          void *, int *) {
  FERRY_CUDA(__cudaRegisterFunction)(Module, Handle, Symbol, Symbol, -1,
                                     nullptr, nullptr, nullptr, nullptr,
                                     nullptr);
  std::lock_guard Guard(Seen.Lock);
  Seen.Symbols[Handle] = Symbol;
}

/// The functions of the runtime. They are found once, since launches are timed.
static struct {
  decltype(&cudaLaunchKernel) Plain, Cooperative;
  decltype(&cudaLaunchKernelExC) Extended;
  decltype(&cudaGetLastError) TakeError;
} Original;

/// A launch or a library must not be blamed for an error that was reported.
static void discardReported() {
  if (Seen.Reported &&
      Seen.Reported.exchange(cudaSuccess) == FERRY_CUDA(cudaPeekAtLastError)())
    Original.TakeError();
}

template <auto Function>
static cudaError_t launch(const void *Kernel, dim3 Grid, dim3 Block,
                          void **Arguments, size_t Shared,
                          cudaStream_t Stream) {
  discardReported();
  return note(
      {Kernel, Grid, Block, Shared,
       (Original.*Function)(Kernel, Grid, Block, Arguments, Shared, Stream)});
}

static cudaError_t launchExtended(const cudaLaunchConfig_t *How,
                                  const void *Kernel, void **Arguments) {
  discardReported();
  cudaError_t Status = Original.Extended(How, Kernel, Arguments);
  return How ? note({Kernel, How->gridDim, How->blockDim, How->dynamicSmemBytes,
                     Status})
             : Status;
}

static cudaError_t takeErrorInLibrary() {
  discardReported();
  return Original.TakeError();
}

static cudaError_t takeError() {
  Seen.Reported = cudaSuccess;
  cudaError_t Status = Original.TakeError();
  if (Status) {
    std::lock_guard Guard(Seen.Lock);
    Seen.Refused.reset();
  }
  return Status;
}

Interposers repl::launchInterposers() {
  using Table = decltype(Original);
  Original = {FERRY_CUDA(cudaLaunchKernel),
              FERRY_CUDA(cudaLaunchCooperativeKernel),
              FERRY_CUDA(cudaLaunchKernelExC), FERRY_CUDA(cudaGetLastError)};
  Interposers Rows = {{"__cudaRegisterFunction", registerKernel},
                      {"cudaGetLastError", takeError},
                      {LibraryGetLastError, takeErrorInLibrary},
                      {"cudaLaunchKernel", launch<&Table::Plain>},
                      {"cudaLaunchKernelExC", launchExtended}};
  if (Original.Cooperative)
    Rows.emplace_back("cudaLaunchCooperativeKernel",
                      launch<&Table::Cooperative>);
  return Rows;
}

/// CUDA has one error for all of these.
static std::string findExceededLimit(const Launch &Tried) {
  uint64_t Threads = uint64_t(Tried.Block.x) * Tried.Block.y * Tried.Block.z;
  if (!Threads || !Tried.Grid.x || !Tried.Grid.y || !Tried.Grid.z)
    return "each dimension must be at least 1";
  cudaFuncAttributes Kernel = {};
  if (FERRY_CUDA(cudaFuncGetAttributes)(&Kernel, Tried.Kernel))
    return "";
  const struct {
    uint64_t Given;
    int Most;
    const char *What;
  } Limits[] = {
      {Threads, Kernel.maxThreadsPerBlock, "threads in a block"},
      {Tried.Block.z, deviceAttribute(cudaDevAttrMaxBlockDimZ), "threads in z"},
      {Tried.Grid.x, deviceAttribute(cudaDevAttrMaxGridDimX), "blocks in x"},
      {Tried.Grid.y, deviceAttribute(cudaDevAttrMaxGridDimY), "blocks in y"},
      {Tried.Grid.z, deviceAttribute(cudaDevAttrMaxGridDimZ), "blocks in z"},
      {Tried.Shared, Kernel.maxDynamicSharedSizeBytes,
       "bytes of dynamic shared memory"}};
  for (const auto &Each : Limits)
    if (Each.Given > uint64_t(Each.Most))
      return formatv("it has {} {}, and the limit is {}", Each.Given, Each.What,
                     Each.Most);
  return "";
}

bool repl::hasRefusedLaunch() {
  std::lock_guard Guard(Seen.Lock);
  return Seen.Refused.has_value();
}

Error repl::takeRefusedLaunches() {
  std::lock_guard Guard(Seen.Lock);
  std::optional<Launch> Tried = std::exchange(Seen.Refused, std::nullopt);
  // After a fault each launch fails, and Device::finish() reports the fault.
  if (!Tried || FERRY_CUDA(cudaDeviceSynchronize)())
    return Error::success();
  Seen.Reported = Tried->Status;
  std::string Symbol = Seen.Symbols.lookup(Tried->Kernel);
  std::string Limit = findExceededLimit(*Tried);
  return createStringError(
      "CUDA refused the launch of " +
      (!Symbol.empty() ? "'" + sourceName(withoutCarrier(Symbol)) + "'"
                       : "a kernel") +
      ": " + FERRY_CUDA(cudaGetErrorString)(Tried->Status) +
      (Limit.empty() ? "" : "; " + Limit));
}
