//===- Origin.h - Where the program was when it did something ---*- C++ -*-===//

#ifndef FERRY_SIM_ORIGIN_H
#define FERRY_SIM_ORIGIN_H

#include "runtime/sim/Sites.h"

#include <memory>
#include <vector>

namespace ferry::sim {

/// A call chain of the host or of a kernel's thread, the innermost call first.
struct Origin {
  /// That of the running kernel, or else that of this host thread.
  static std::shared_ptr<const Origin> here();
  /// In a signal's handler: the chain that led to \p Instruction.
  static Origin ofSignal(void *Instruction);

  /// This reads the program's debug information, so it is slow.
  std::string describe() const;

  /// Each is one past an address in the instruction.
  std::vector<void *> OnHost;
  std::vector<SiteId> OnDevice;
};

} // namespace ferry::sim

#endif // FERRY_SIM_ORIGIN_H
