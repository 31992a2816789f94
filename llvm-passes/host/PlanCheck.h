//===- PlanCheck.h - The types of all that a kernel reaches -----*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_PLANCHECK_H
#define FERRY_PASSES_HOST_PLANCHECK_H

#include "llvm-passes/host/LayoutCheck.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

namespace ferry {

/// Why the host's bytes cannot be given to a kernel.
struct LayoutProblem {
  enum Cause : uint8_t {
    Differs, ///< The host and the device lay a type out differently.
    Unknown, ///< Ferry cannot find the elements of a standard container.
  };
  Cause Why;
  std::string Text;
};

/// Follows the plans of a manifest, and checks the type of each object in them.
class PlanCheck {
public:
  /// A node of a plan, with its type in each compilation.
  struct Object {
    uint32_t Node, DeviceType, HostType;
    std::string Name;
  };

  PlanCheck(format::Manifest &Device, llvm::ArrayRef<format::Type> Host,
            LayoutCheck &Layouts);

  /// Checks the classes that \p Root is cast to, and all that \p K reaches from
  /// it. The caller compares the type of \p Root itself. A problem behind a raw
  /// pointer is not returned, but stored in the manifest for the runtime.
  std::optional<LayoutProblem> check(format::Kernel &K, Object Root);

  /// Whether an argument of this type must have one layout. Otherwise it holds
  /// only raw pointers, and is passed as in plain CUDA.
  bool isCaptured(uint32_t DeviceType);

  bool hasChangedManifest() const { return Changed; }

private:
  std::optional<LayoutProblem> checkOwned(format::Kernel &K, Object First);
  std::optional<LayoutProblem> checkCasts(const format::Node &Node,
                                          const std::string &Name);
  Object targetOf(const format::Link &Link, const format::Node &In,
                  const Object &Holder) const;
  Object viewOf(const format::Node &View, uint32_t Index,
                const Object &Holder) const;
  std::optional<std::string> findMismatch(format::Kernel &K, Object Target);

  std::vector<format::Type> &Types;
  llvm::ArrayRef<format::Type> Host;
  LayoutCheck &Layouts;
  llvm::StringMap<uint32_t> HostTypesByKey;
  llvm::DenseMap<uint32_t, bool> Captured;
  /// The raw pointers that have been met, and those still to be checked.
  llvm::DenseSet<const format::Link *> SeenPointers;
  llvm::SmallVector<std::pair<format::Link *, Object>, 0> PendingPointers;
  llvm::DenseSet<const format::Case *> SeenCases;
  llvm::SmallVector<std::pair<format::Case *, Object>, 0> PendingCases;
  bool Changed = false;
};

} // namespace ferry

#endif // FERRY_PASSES_HOST_PLANCHECK_H
