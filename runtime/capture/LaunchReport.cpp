//===- LaunchReport.cpp - What the user is told of a launch ---------------===//

#include "runtime/capture/LaunchReport.h"

#include "runtime/support/Report.h"

#include <mutex>
#include <unordered_map>

using namespace ferry;

cudaError_t rt::refuse(const Plan &P, const std::string &Problem,
                       const std::string &Fix) {
  say("the launch of kernel '" + P.Kernel.Name + "' failed: " + Problem +
      "\n  to fix this, " + Fix);
  // A <<<>>> launch has no result, and only CUDA can set the last error.
  P.Api.GetDevice(nullptr);
  return cudaErrorInvalidValue;
}

bool rt::isTracing() {
  static const bool Tracing = isEnabled("FERRY_TRACE");
  return Tracing;
}

void rt::trace(const Plan &P, const std::string &Name, uint64_t Bytes,
               const char *How) {
  say("kernel '" + P.Kernel.Name + "' gets '" + Name +
      "': " + std::to_string(Bytes) + " bytes " + How);
}

void rt::countCopy(const void *Identity, const std::string &Name,
                   uint64_t Bytes) {
  constexpr uint64_t Gigabyte = 1000000000;
  static auto &Lock = *new std::mutex;
  static auto &Totals = *new std::unordered_map<const void *, uint64_t>;
  std::lock_guard Guard(Lock);
  uint64_t &Total = Totals[Identity];
  if (Total < Gigabyte && Total + Bytes >= Gigabyte)
    say("launches have copied a gigabyte of '" + Name +
        "'; if it seldom changes, declare it const or [[ferry::manual]], or "
        "keep it in device memory");
  Total += Bytes;
}
