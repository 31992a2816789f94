//===- CaptureGraph.h - The host bytes that a launch copies -----*- C++ -*-===//
//
// A kernel's plan tells which types of objects it can reach, and through which
// pointers. A capture graph applies that plan to the host's memory as it is at
// one launch: it has the address and the size of each object.
//
// LaunchBuilder takes a launch through four phases. Each has a type of its own,
// and takes the result of the one before:
//
//   traversal    GraphWalker    Plan          ->  CaptureGraph
//   placement    Placement      CaptureGraph  ->  an offset for each region
//   packing      BufferPacker   Placement     ->  relocated bytes on the device
//   write-back   writeBack()    BufferPacker  ->  the host's own objects
//
// Only the traversal changes the graph.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
#define FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H

#include "runtime/registry/Plan.h"

#include <cassert>
#include <cstring>

namespace ferry::rt {

/// What malloc guarantees, and code that casts a pointer relies on.
constexpr size_t HeapAlignment = 16;
/// From this size on, a region is aligned for coalesced loads.
constexpr size_t MinTableSize = 1024;

/// Reads a \p T that may not be aligned.
template <class T> T readAs(const char *From) {
  T Value;
  std::memcpy(&Value, From, sizeof Value);
  return Value;
}

template <class T> void storeAs(char *To, T Value) {
  std::memcpy(To, &Value, sizeof Value);
}

/// Bytes of the host, and the device address of their copy.
struct Mapping {
  const char *Begin, *End;
  char *Copy;
};

/// An index into CaptureGraph::Regions.
using RegionId = uint32_t;

/// One pointer, reference or container in host memory: an instance of a link.
struct PointerSite {
  const format::Link *Link = nullptr;
  const char *Address = nullptr;  ///< Of the pointer, not of its target.
  RegionId Parent = format::None; ///< The region that holds the pointer.
};

/// Where the kernel finds the bytes of a region.
enum class Storage : uint8_t {
  Buffer,   ///< In the launch's buffer, at an offset that Placement chooses.
  Param,    ///< In the frame, or in the copy of an argument.
  Resident, ///< In a snapshot that is on the device already.
};

/// An object or an array in host memory, as the kernel reaches it by one path.
/// An object that is reached by several paths has a region for each.
class HostRegion {
public:
  /// Covers the bytes that the kernel accesses of the object at \p Base.
  HostRegion(const char *Base, const format::Node &Node,
             const PointerSite &From)
      : Base(Base), Begin(Base + Node.Accessed.Begin),
        End(Base + Node.Accessed.End), Node(&Node), From(From),
        Scan(!Node.Links.empty()) {}

  bool isRoot() const { return !From.Link; }
  size_t size() const { return End - Begin; }
  bool contains(const char *Host) const { return Begin <= Host && Host < End; }
  bool mayBeWritten() const { return !Node->Written.empty(); }

  Storage storage() const { return Kind; }
  /// The byte at Begin is passed to the kernel from the host address \p Copy.
  void setParamCopy(char *Copy) {
    Kind = Storage::Param;
    ParamCopy = Copy;
  }
  char *paramCopy() const {
    assert(Kind == Storage::Param && "the region is not in a parameter");
    return ParamCopy;
  }
  /// The byte at Begin has a copy at the device address \p Copy.
  void setResidentCopy(char *Copy) {
    Kind = Storage::Resident;
    ResidentCopy = Copy;
  }
  char *residentCopy() const {
    assert(Kind == Storage::Resident && "the region is not resident");
    return ResidentCopy;
  }

  const char *Base;        ///< Where the pointer to the region points.
  const char *Begin, *End; ///< The bytes that are copied.
  const format::Node *Node;
  PointerSite From; ///< Empty for a root.
  /// The user has asked for all that the kernel writes here to come back.
  bool WriteBack = false;
  /// It has pointers to follow, which no other region follows.
  bool Scan;

private:
  Storage Kind = Storage::Buffer;
  union {
    char *ParamCopy = nullptr;
    char *ResidentCopy;
  };
};

/// A host variable or an argument of the kernel.
struct CaptureRoot {
  const std::string *Name;
  /// The same in each launch: the variable's address or the format::Argument.
  const void *Identity;
  uint32_t Type;
  bool IsArgument;
};

/// The short containers that Link leads to from the elements of Parent, which
/// have no regions of their own. See ContainerBatches.h.
struct ContainerBatch {
  const format::Link *Link;
  RegionId Parent;
  size_t Size; ///< Of all their elements, with padding.
};

struct CaptureGraph {
  /// Empties the graph for a launch of \p P, and keeps its memory.
  void reset(const Plan &P);

  const format::Type &typeOf(const format::Link &Link) const {
    return Types[Link.Type];
  }
  const format::Node &targetOf(const format::Link &Link) const {
    return ThePlan->Kernel.Nodes[Link.Target];
  }
  /// Calls \p Visit with the host address of the pointer at \p Site, or for a
  /// container with that of each pointer in it.
  template <class Visitor>
  void forEachPointer(const PointerSite &Site, Visitor Visit) const {
    const format::Type &Type = typeOf(*Site.Link);
    if (Type.Kind != format::TypeKind::Container)
      return Visit(Site.Address);
    for (uint64_t Offset : Type.Contents.Pointers)
      Visit(Site.Address + Offset);
  }
  /// The whole objects of its node's type that the kernel may reach in \p R.
  std::pair<const char *, const char *> elementsOf(const HostRegion &R) const;
  /// Reads the container of the manifest's type \p Type at \p Container.
  /// \returns how many elements it has, and sets \p First to the first.
  size_t countElements(uint32_t Type, const char *Container,
                       const char *&First) const;
  /// The device address of \p Begin, if a snapshot holds all up to \p End.
  char *findResidentCopy(const char *Begin, const char *End) const;

  const Plan *ThePlan = nullptr;
  const format::Type *Types = nullptr;
  /// The roots come first, and every other region comes after its parent.
  std::vector<HostRegion> Regions;
  /// Roots[I] describes Regions[I].
  std::vector<CaptureRoot> Roots;
  std::vector<ContainerBatch> Batches;
  /// Pointers that are not relocated, such as null and device pointers, but
  /// that the kernel may overwrite with the address of a copy.
  std::vector<PointerSite> Unrelocated;
  /// The snapshots that the kernel gets, each sorted by host address.
  std::vector<const std::vector<Mapping> *> Residents;
  /// Regions that overlap on the host must share one copy on the device.
  bool MustMerge = false;
  /// The kernel may write something that must come back.
  bool WritesBack = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
