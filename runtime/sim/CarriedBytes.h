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
#include <optional>
#include <string>
#include <vector>

namespace ferry::sim {

class CarriedMap {
public:
  /// \p Sorted are disjoint, and lie in the memory that starts at \p Start.
  CarriedMap(const void *Start, const format::CarriedBytes *Sorted,
             size_t Count);

  enum Rights : uint8_t { None, Read, Write };
  /// What a kernel may do with all of these bytes.
  Rights rightsTo(size_t Offset, size_t Size) const;

  struct Copy {
    size_t Begin, End;
    /// The original, as the source names it. It may be empty.
    std::string Name;
  };
  std::optional<Copy> nearest(ptrdiff_t Offset) const;

private:
  struct Run : Copy {
    bool Writable;
  };
  std::vector<Run> Runs;
};

/// The map that the runtime has given for the kernel argument at \p Argument,
/// if any. It holds for one launch, so this forgets it.
std::shared_ptr<const CarriedMap> takeParameterMap(const void *Argument);

} // namespace ferry::sim

#endif // FERRY_RUNTIME_SIM_CARRIEDBYTES_H
