//===- Faults.h - Explain a bad access --------------------------*- C++ -*-===//

#ifndef FERRY_SIM_FAULTS_H
#define FERRY_SIM_FAULTS_H

#include "runtime/sim/Memory.h"

namespace ferry::sim {

struct KernelAccess {
  const char *Pointer;
  size_t Size;
  unsigned Flags;
  /// What the code has added an offset to, to get Pointer.
  const char *Base;
  /// How many of its bytes must be in one region.
  size_t Checked = Size;
};

/// Each of these ends the running kernel. \p Reason follows "which is".
[[noreturn]] void refuse(const KernelAccess &A, const Region &In,
                         const char *Reason);
[[noreturn]] void refuseMisaligned(const KernelAccess &A, unsigned Alignment);
[[noreturn]] void refuseOutside(const KernelAccess &A);
[[noreturn]] void refuseOutsideLocal(const KernelAccess &A, size_t Extent);

/// As in "byte 8 of the shared variable 'Tile'".
std::string describeByte(const Region &In, const char *Pointer);

/// From now on, a host access to a device address gets a message before it ends
/// the program.
void explainHostAccesses();

} // namespace ferry::sim

#endif // FERRY_SIM_FAULTS_H
