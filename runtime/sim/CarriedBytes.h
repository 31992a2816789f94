//===- CarriedBytes.h - Which bytes a launch has brought along --*- C++ -*-===//
//
// libferry_rt copies only the bytes that the compiler thinks a kernel reads,
// and brings back only those that it thinks it writes. If the compiler is
// wrong, a GPU reads padding or loses a write, and says nothing. So the runtime
// tells the simulator what it has copied, and each access is checked against
// that.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_SIM_CARRIEDBYTES_H
#define FERRY_RUNTIME_SIM_CARRIEDBYTES_H

#include "runtime/format/CarriedBytes.h"

#include <memory>
#include <vector>

namespace ferry::sim {

class CarriedMap {
public:
  /// \p Sorted are disjoint, and lie in the memory that starts at \p Start.
  CarriedMap(const void *Start, const format::CarriedBytes *Sorted,
             size_t Count);

  /// Why the kernel may not access these bytes, or null if it may.
  const char *findFault(size_t Offset, size_t Size, bool Write) const;

private:
  struct Run {
    size_t Begin, End;
    bool Writable;
  };
  std::vector<Run> Runs;
};

/// The map that the runtime has given for the kernel argument at \p Argument,
/// if any. It holds for one launch, so this forgets it.
std::shared_ptr<const CarriedMap> takeParameterMap(const void *Argument);

} // namespace ferry::sim

#endif // FERRY_RUNTIME_SIM_CARRIEDBYTES_H
