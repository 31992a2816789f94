//===- Registers.cpp - The special registers ------------------------------===//

#include "runtime/sim/Threads.h"

#include <chrono>

using namespace ferry;
using namespace ferry::sim;

namespace {

struct Register {
  llvm::StringLiteral Name;
  uint64_t (*Read)();
};

const Thread &self() { return *Now.Current; }
const Grid &grid() { return *Now.Launch; }
size_t dynamicShared() { return grid().Shared[DynamicSharedIndex].Size; }
uint32_t ownBit() { return 1U << self().Index % WarpSize; }

/// A kernel may wait for the clock, as all its threads would do at once.
uint64_t nanoseconds() {
  maySpin();
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

uint64_t workspace() {
  Now.WantsWorkspace = true;
  return reinterpret_cast<uintptr_t>(grid().Workspace);
}

#define FERRY_REGISTER(Name, Value) {Name, []() -> uint64_t { return Value; }}
constexpr Register Registers[] = {
    FERRY_REGISTER("tid.x", self().Index % grid().Threads.x),
    FERRY_REGISTER("tid.y", indexIn(grid().Threads, self().Index).y),
    FERRY_REGISTER("tid.z", indexIn(grid().Threads, self().Index).z),
    FERRY_REGISTER("ntid.x", grid().Threads.x),
    FERRY_REGISTER("ntid.y", grid().Threads.y),
    FERRY_REGISTER("ntid.z", grid().Threads.z),
    FERRY_REGISTER("ctaid.x", self().In->Index.x),
    FERRY_REGISTER("ctaid.y", self().In->Index.y),
    FERRY_REGISTER("ctaid.z", self().In->Index.z),
    FERRY_REGISTER("nctaid.x", grid().Blocks.x),
    FERRY_REGISTER("nctaid.y", grid().Blocks.y),
    FERRY_REGISTER("nctaid.z", grid().Blocks.z),
    FERRY_REGISTER("warpsize", WarpSize),
    FERRY_REGISTER("laneid", self().Index % WarpSize),
    FERRY_REGISTER("warpid", self().Index / WarpSize),
    FERRY_REGISTER("nwarpid", MostThreadsPerMultiprocessor / WarpSize),
    FERRY_REGISTER("smid", self().In->Number % Multiprocessors),
    FERRY_REGISTER("nsmid", Multiprocessors),
    FERRY_REGISTER("lanemask.eq", ownBit()),
    FERRY_REGISTER("lanemask.lt", ownBit() - 1),
    FERRY_REGISTER("lanemask.le", 2 * ownBit() - 1),
    FERRY_REGISTER("lanemask.gt", ~(2 * ownBit() - 1)),
    FERRY_REGISTER("lanemask.ge", ~(ownBit() - 1)),
    FERRY_REGISTER("gridid", grid().Number),
    FERRY_REGISTER("clock", nanoseconds()),
    FERRY_REGISTER("clock64", nanoseconds()),
    FERRY_REGISTER("clock.hi", nanoseconds() >> 32),
    FERRY_REGISTER("globaltimer", nanoseconds()),
    FERRY_REGISTER("globaltimer.lo", nanoseconds()),
    FERRY_REGISTER("globaltimer.hi", nanoseconds() >> 32),
    FERRY_REGISTER("dynamic.smem.size", dynamicShared()),
    FERRY_REGISTER("total.smem.size", grid().StaticShared + dynamicShared()),
    // Cooperative groups find their scratch memory through these.
    FERRY_REGISTER("reserved.smem.offset.1",
                   reinterpret_cast<uintptr_t>(
                       grid().Shared[ReservedSharedIndex].Address)),
    FERRY_REGISTER("envreg1", workspace() >> 32),
    FERRY_REGISTER("envreg2", workspace()),
};
#undef FERRY_REGISTER

} // namespace

std::optional<unsigned> sim::findRegister(llvm::StringRef Name) {
  // LLVM's names keep some of PTX's underscores.
  std::string Dotted = Name.str();
  llvm::replace(Dotted, '_', '.');
  for (auto [Number, Each] : llvm::enumerate(Registers))
    if (Each.Name == Dotted)
      return Number;
  return std::nullopt;
}

uint64_t sim::readRegister(unsigned Number) { return Registers[Number].Read(); }
