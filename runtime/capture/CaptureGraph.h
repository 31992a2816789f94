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
// After the traversal, only LaunchMirrors changes the graph. It takes out the
// regions that stay on the device.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
#define FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H

#include "runtime/capture/ResidentData.h"
#include "runtime/format/HostExtent.h"
#include "runtime/registry/Plan.h"

#include <cassert>

namespace ferry::rt {

/// What malloc guarantees, and code that casts a pointer relies on.
constexpr size_t HeapAlignment = 16;
/// From this size on, a region is aligned for coalesced loads.
constexpr size_t MinTableSize = 1024;

/// The unused bytes after each copy. A pointer that comes back must not be both
/// one copy's end and the start of the next. And the simulator finds an access
/// that misses its copy by up to this much.
inline size_t gapAfterCopies(const Cuda &Api) {
  return Api.has(Api.DescribeBuffer) ? 64 : 1;
}

/// An index into CaptureGraph::Regions.
using RegionId = uint32_t;

/// How sure it is that a pointer is one that the kernel may follow. A launch is
/// refused only for one that is Certain.
enum class Certainty : uint8_t {
  Certain,
  /// It may be in an element that the program does not use, or be no pointer.
  Doubtful,
  /// It may even be in another variable than the one that the kernel indexes.
  Stray,
};

/// One pointer, reference or container in host memory: an instance of a link.
struct PointerSite {
  const format::Link *Link = nullptr;
  const char *Address = nullptr;  ///< Of the pointer, not of its target.
  RegionId Parent = format::None; ///< The region that holds the pointer.
  Certainty Is = Certainty::Certain;
};

/// Where the kernel finds the bytes of a region.
enum class Storage : uint8_t {
  Buffer,   ///< In the launch's buffer, at an offset that Placement chooses.
  Param,    ///< In the frame, or in the copy of an argument.
  Resident, ///< In a snapshot or a mirror, which stays on the device.
};

/// An object or an array in host memory, as the kernel reaches it by one path.
/// An object that is reached by several paths has a region for each.
/// Its range is the bytes that are copied.
class HostRegion : public HostRange {
public:
  /// Covers the bytes that the kernel accesses of the object at \p Base.
  HostRegion(const char *Base, const format::Node &Node,
             const PointerSite &From)
      : HostRange{Base + Node.Accessed.Begin, Base + Node.Accessed.End},
        Base(Base), Node(&Node), From(From), Scan(!Node.Links.empty()) {}

  bool isRoot() const { return !From.Link; }
  /// It is the object around the code address at From, as one type sees it.
  bool isView() const { return Node->IsView; }
  void setRange(HostRange Bytes) { HostRange::operator=(Bytes); }
  bool mayBeWritten() const { return !Node->Written.empty(); }

  Storage storage() const { return Kind; }
  void setInBuffer() { Kind = Storage::Buffer; }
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

  /// It has the place \p Offset among the blocks that are alone.
  void setAlone(size_t Offset) {
    IsAlone = true;
    AloneOffset = Offset;
  }
  size_t aloneOffset() const {
    assert(IsAlone && "Placement chooses its offset");
    return AloneOffset;
  }

  const char *Base; ///< Where the pointer to the region points.
  const format::Node *Node;
  PointerSite From; ///< Empty for a root.
  /// The user has asked for all that the kernel writes here to come back.
  bool WriteBack = false;
  /// It has pointers to follow, which no other region follows.
  bool Scan;
  /// It was reached through a union, so its bytes may be those of no object.
  bool MayBeDead = false;
  /// How many pointers lead here from a root, up to MaxCheckedOwners + 1.
  uint8_t Depth = 0;
  /// What libferry_heap has found it to be in, if it was asked.
  format::HostExtent::Origin Origin = format::HostExtent::Unknown;
  /// It is a whole small block, and is not in CaptureGraph::Shared.
  bool IsAlone = false;
  /// An earlier region that has all its bytes, so that it needs no copy.
  RegionId Within = format::None;

private:
  Storage Kind = Storage::Buffer;
  union {
    char *ParamCopy = nullptr;
    char *ResidentCopy;
    size_t AloneOffset;
  };
};

/// A further pointer to a region, which leads to the very same object.
struct Alias {
  PointerSite Site;
  RegionId Target;
};

/// A pointer to host code, with the index of that in Manifest::Code.
struct CodeSite {
  PointerSite Site;
  uint32_t Index;
};

/// A second copy of some bytes, in which no pointer is relocated. It is for the
/// pointers through which the kernel only reads numbers.
struct PlainCopy : HostRange {
  std::vector<PointerSite> Pointers;
  size_t Align = 1;
};

/// A host variable or an argument of the kernel.
struct CaptureRoot {
  const std::string *Name;
  /// The same in each launch: the variable's address or the format::Argument.
  const void *Identity;
  uint32_t Type;
  bool IsArgument;
  /// It is const or [[ferry::manual]], so it should have had a snapshot.
  bool MeantToStay = false;
};

/// The short containers that Link leads to from the elements of Parent, which
/// have no regions of their own. See ContainerBatches.h.
struct ContainerBatch {
  const format::Link *Link;
  RegionId Parent;
  size_t Size; ///< Of all their elements, with padding.
};

/// An object or an array whose size and type are known.
struct KnownObject : HostRange {
  uint32_t Type; ///< Of the object, or of each element.
  RegionId Region;
  /// It is a variable or all of a container's elements. What a reference or a
  /// view leads to may be a part of something larger.
  bool Complete;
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
  /// The host address of the pointer at \p Site, or of a container's first one.
  const char *firstPointer(const PointerSite &Site) const {
    const std::vector<uint64_t> &Offsets = typeOf(*Site.Link).Contents.Pointers;
    return Site.Address + (Offsets.empty() ? 0 : Offsets.front());
  }
  /// The value of Mapping::Owner for a region.
  const char *ownerOf(RegionId Id) const {
    const PointerSite &From = Regions[Id].From;
    const char *Field = From.Link && Regions[Id].Depth <= MaxCheckedOwners
                            ? firstPointer(From)
                            : nullptr;
    return Field && Regions[From.Parent].contains({Field, Field + 1}) ? Field
                                                                      : nullptr;
  }
  /// The whole objects of its node's type that the kernel may reach in \p R.
  HostRange elementsOf(const HostRegion &R) const;
  /// The type of a region's object, or of each of its elements. It may be None.
  uint32_t typeOf(RegionId Id) const {
    const HostRegion &R = Regions[Id];
    return R.isRoot()   ? Roots[Id].Type
           : R.isView() ? R.Node->Type
                        : typeOf(*R.From.Link).Element;
  }
  bool isArgument(RegionId Id) const {
    while (Regions[Id].isView())
      Id = Regions[Id].From.Parent;
    return Id < Roots.size() && Roots[Id].IsArgument;
  }
  /// Calls \p Visit with each pointer that leads to a region, and that region.
  template <class Visitor> void forEachEdge(Visitor Visit) const {
    for (RegionId Id = Roots.size(); Id < Regions.size(); ++Id)
      if (!Regions[Id].isView())
        Visit(Regions[Id].From, Id);
    for (const Alias &Each : Aliases)
      Visit(Each.Site, Each.Target);
  }
  /// The objects that the regions stand for, sorted by address. Arrays of one
  /// type that overlap are joined.
  std::vector<KnownObject> knownObjects() const;
  /// The device address of \p Bytes, if a snapshot holds them all.
  char *findResidentCopy(HostRange Bytes) const;

  const Plan *ThePlan = nullptr;
  const format::Type *Types = nullptr;
  /// The roots come first, and every other region comes after its parent.
  std::vector<HostRegion> Regions;
  /// Roots[I] describes Regions[I].
  std::vector<CaptureRoot> Roots;
  std::vector<ContainerBatch> Batches;
  std::vector<Alias> Aliases;
  /// The regions that others may overlap, other than by being Within them.
  std::vector<RegionId> Shared;
  /// The other regions that are Within one, in order.
  std::vector<RegionId> Inner;
  /// The room for all the regions that are alone.
  size_t AloneSize = 0;
  std::vector<CodeSite> CodeSites;
  /// The device's address for each of Manifest::Code, if that is needed.
  const std::vector<const char *> *DeviceCode = nullptr;
  /// Where the kernel may store a pointer that no type of a region tells of.
  std::vector<PointerSite> StoredSites;
  /// The guessed pointers that are numbers after all, and keep their bits.
  std::vector<PointerSite> Numbers;
  std::vector<PlainCopy> PlainCopies;
  /// The bytes that a raw pointer has brought, but that must not change.
  RangeSet Constant;
  /// The snapshots that the kernel gets.
  std::vector<const ResidentData *> Residents;
  /// The large blocks that stay on the device; see LaunchMirrors.h.
  std::vector<Mapping> Mirrored;
  /// Where a pointer keeps its bits, because it is the device's or is dead.
  std::vector<const char *> Unrelocated;
  /// For a snapshot: the pointers, containers and selectors that decided what
  /// the traversal found.
  RangeSet Consulted;
  /// The bytes that are marked [[ferry::writeback]], if Returned is not empty.
  RangeSet Marked;
  /// The bytes that are compared with their copies after the kernel.
  RangeSet Returned;
  /// Regions that overlap on the host must share one copy on the device.
  bool MustMerge = false;
  /// The kernel has a store to something that must come back. Otherwise it can
  /// change Returned only through an address that has escaped.
  bool WritesBack = false;
  /// The kernel may write marked data in page-locked or managed memory. That
  /// needs no copy, but the launch must still wait.
  bool WritesInPlace = false;
  /// It may write such memory, marked or not.
  bool WritesVisibly = false;
  /// The kernel may store the address of a copy in device memory.
  bool KeepsAddresses = false;
  bool HasViews = false;
  /// Some copies must lie in the order of their originals.
  bool Ordered = false;
  /// A snapshot cannot be the only copy of its bytes, so the graph is of no
  /// use. The launch must do without snapshots.
  bool ConflictsWithSnapshot = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
