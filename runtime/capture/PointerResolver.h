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

#include "runtime/capture/BadPointers.h"

namespace ferry::rt {

/// The bytes that the kernel needs behind a raw pointer.
struct Resolution : HostRange {
  /// It points into something that is captured so far.
  bool Found = false;
  /// The range is the array that the pointer indexes.
  bool IsArray = false;
};

/// An index of a graph's regions by host address. It does not change the graph.
class PointerResolver {
public:
  /// Indexes the regions that \p For has now.
  void index(const CaptureGraph &For);
  /// Finds what the pointer at \p Site points into.
  cudaError_t resolve(const PointerSite &Site, Resolution &Found) const;
  bool isKnown(HostRange Bytes) const {
    const Entry *Last = findLast(Bytes.Begin);
    return Last && Last->Run.contains(Bytes);
  }
  /// The captured bytes around \p Object, with no gap. \p Complete says whether
  /// those hold all of the variable or the container that it is in.
  HostRange surroundings(HostRange Object, bool &Complete) const;
  /// Adds to \p Bad each of \p Sites, which resolve() has not found, that the
  /// kernel may follow into memory that the device cannot read.
  void checkUnresolved(const std::vector<PointerSite> &Sites,
                       std::vector<BadPointer> &Bad) const;

private:
  struct Entry : KnownObject {
    /// The run of overlapping and adjacent objects that this is part of.
    HostRange Run = {};
    /// Of the entries up to this one: that which ends last, and the last end
    /// of one that is complete.
    size_t Furthest = 0;
    const char *CompleteEnd = nullptr;
  };
  const Entry *findLast(const char *Pointer) const;
  bool findArray(const Entry &Last, uint32_t Element, const char *Pointer,
                 HostRange &Array) const;

  const CaptureGraph *Graph = nullptr;
  std::vector<Entry> Entries; ///< Sorted by address.
};

/// Whether the kernel may access the byte that a pointer of \p Link points to,
/// or a later one.
inline bool goesForward(const CaptureGraph &Graph, const format::Link &Link) {
  return Graph.targetOf(Link).Forward ||
         Graph.typeOf(Link).Kind != format::TypeKind::Pointer;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_POINTERRESOLVER_H
