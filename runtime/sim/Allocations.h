//===- Allocations.h - Memory that streams and graphs allocate --*- C++ -*-===//

#ifndef FERRY_SIM_ALLOCATIONS_H
#define FERRY_SIM_ALLOCATIONS_H

#include "runtime/sim/Streams.h"

namespace ferry::sim {

/// The memory of a graph's allocation node. It has the same address in every
/// launch, and is live only between that node and a free.
struct GraphMemory : std::enable_shared_from_this<GraphMemory> {
  explicit GraphMemory(void *Address) : Address(Address) {}
  ~GraphMemory();

  /// These follow the order of the host's calls, and not that of the work.
  bool isAllocated() const { return bool(WhileAllocated); }
  void setAllocated(bool Is) {
    WhileAllocated = Is ? shared_from_this() : nullptr;
  }

  void *const Address;
  bool HasFreeNode = false;

private:
  /// An allocation that is not freed outlives its graph.
  std::shared_ptr<GraphMemory> WhileAllocated;
};

cudaError_t makeGraphAllocation(size_t Size, int Device, Operation &Made);
cudaError_t makeGraphFree(void *Pointer, Operation &Made);

/// Checks that the program may free \p Pointer as device or managed memory, and
/// notes that it has. \p Release then takes the memory away.
cudaError_t beginFree(void *Pointer, Action &Release);

} // namespace ferry::sim

#endif // FERRY_SIM_ALLOCATIONS_H
