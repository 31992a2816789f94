//===- PointerResolver.h - Host pointers of no known size -------*- C++ -*-===//
//
// A raw pointer does not tell how much it points to. So a kernel can use one
// only if it points into something that the launch captures anyway, such as the
// elements of a vector. It is then relocated to that object's copy.
//
// A pointer just past one object may as well be the start of the next. If both
// are captured they stay side by side, and either reading holds. If the next
// one is not, the pointer must not be read forward.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_POINTERRESOLVER_H
#define FERRY_RUNTIME_CAPTURE_POINTERRESOLVER_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// The bytes that the kernel needs behind a raw pointer.
struct Resolution {
  enum {
    Unknown,    ///< It points into nothing that is captured so far.
    InSnapshot, ///< Nothing is copied. The pointer becomes ResidentCopy.
    InRegion,   ///< It points into captured bytes.
    InArray,    ///< As InRegion, and [Begin, End) is the array that it indexes.
  } Kind = Unknown;
  const char *Begin = nullptr, *End = nullptr;
  char *ResidentCopy = nullptr;
  /// False if the object at the pointer reaches past the captured bytes, so
  /// that the pointers in it must not be read.
  bool HoldsWholeObject = true;
};

/// An index of a graph's regions by host address. It does not change the graph.
class PointerResolver {
public:
  /// Indexes the regions that \p For has now.
  void index(const CaptureGraph &For);
  /// Finds what the pointer at \p Site points into.
  cudaError_t resolve(const PointerSite &Site, Resolution &Found) const;
  /// Refuses the launch if the kernel may dereference one of \p Sites, which
  /// resolve() has not found, and the device cannot read host memory.
  cudaError_t checkUnresolved(const std::vector<PointerSite> &Sites) const;

private:
  /// An object or an array whose size is known.
  struct KnownRange {
    const char *Begin, *End;
    uint32_t Type; ///< Of the object, or of each element.
    /// The run of overlapping and adjacent ranges that this is part of.
    const char *RunBegin, *RunEnd;
  };
  const KnownRange *findRange(const char *Pointer) const;

  const CaptureGraph *Graph = nullptr;
  std::vector<KnownRange> Ranges; ///< Sorted by address.
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_POINTERRESOLVER_H
