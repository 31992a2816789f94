//===- CaptureGraph.h - The host bytes that one launch carries --*- C++ -*-===//
//
// A cargo is filled from a kernel's plan in three steps. It is collected: from
// the roots along the links, without recursion. It is laid out in one device
// buffer, where objects that overlap on the host overlap alike. And it is
// packed and sent, with each pointer moved to its target's copy.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
#define FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H

#include "runtime/memory/DeviceContext.h"
#include "runtime/registry/Plan.h"

#include <cstring>
#include <set>

namespace ferry::rt {

/// What the host's allocator gives, and code that casts a pointer counts on.
constexpr size_t HeapAlignment = 16;
/// What cudaMalloc promises.
constexpr size_t DeviceAlignment = 256;
/// A table that starts so is read in fewer transactions.
constexpr size_t TableAlignment = 512;
constexpr size_t SmallestTable = 1024;

/// Bytes of the host, and where their copy is on the device.
struct Mapping {
  const char *Begin, *End;
  char *Copy;
};

template <class T> T readAs(const char *From) {
  T Value;
  std::memcpy(&Value, From, sizeof Value);
  return Value;
}

class Cargo {
public:
  /// Empties the cargo, and keeps its memory.
  void reset(const Plan &For);

  /// Adds a host variable. Its bytes go to \p InFrame, if they ride there.
  /// \returns its number.
  uint32_t addVariable(const format::Root &Root, char *InFrame);
  /// Adds an argument, whose pointers are to be moved in \p Copy.
  void addArgument(const format::Argument &Argument, const char *Original,
                   char *Copy, char *Frame);
  /// Tells of data that is on the device already, for pointers into it.
  void addResident(const std::vector<Mapping> &Mappings) {
    Residents.push_back(&Mappings);
  }

  /// \p ForMappings is whether mappings() will be called.
  cudaError_t collect(bool ForMappings);

  /// Reserves \p Prefix bytes at the buffer's start. \returns its whole size.
  size_t layOut(size_t Prefix);
  /// Fills in all that rides in the frame or goes to \p Buffer.
  void pack(char *Buffer);
  /// Sends what pack() prepared, with \p Prefix in front.
  cudaError_t send(DeviceContext &To, const char *Prefix, cudaStream_t Stream);

  /// After pack(): the device address of what addVariable() added.
  char *addressOf(uint32_t Number) const {
    return copyOf(Regions[Number], Regions[Number].Base);
  }
  /// After pack(): the device address of the prefix.
  char *start() const { return Start; }
  /// After pack(): all that is in the buffer, sorted by host address.
  std::vector<Mapping> mappings() const;

  /// Whether the kernel may write something that must come back.
  bool writesBack() const { return WritesBack; }
  /// Waits for the kernel, and gives the host what it wrote.
  cudaError_t writeBack(cudaStream_t Stream);

  /// Traces each root, and counts what it costs.
  void account() const;

private:
  enum class Place : uint8_t {
    Packed,   ///< In the image, which is sent in one transfer.
    Direct,   ///< Large and without pointers, so sent from where it is.
    InParam,  ///< In the frame or an argument. Offset is a host address.
    Resident, ///< On the device already. Offset is a device address.
  };

  /// An object, or a run of elements, as one way to it sees it.
  struct HostRegion {
    const char *Base;        ///< Where the pointer to it points.
    const char *Begin, *End; ///< The bytes that are copied.
    const format::Node *Node;
    const format::Link *Via; ///< Null for a root.
    const char *Holder;      ///< The instance of Via, in Parent.
    uintptr_t Offset;        ///< Of the copy of Begin.
    uint32_t Parent;         ///< For a root: its number in Roots.
    Place Where;
    bool WriteBack;
    bool Leaf;   ///< Its links are followed elsewhere, or it has none.
    bool Shares; ///< Its bytes are copied as part of a Block.
  };
  /// Regions that overlap or touch.
  struct Block {
    const char *Begin, *End;
    uintptr_t Offset;
  };
  struct RootInfo {
    const std::string *Name;
    const void *Identity;
    uint32_t Type;
  };
  /// A pointer whose target is not a piece, or not yet.
  struct PointerSite {
    const format::Link *Via;
    const char *Holder;
    uint32_t Parent;
  };

  /// The short containers that Via leads to from the elements of Parent.
  struct Batch {
    const format::Link *Via;
    uint32_t Parent;
    size_t Size = 0, Offset = 0;
  };

  // Batches.cpp
  template <class Visitor>
  cudaError_t forEachIn(const Batch &B, Visitor Visit) const;
  bool canBatch(const HostRegion &Parent, const format::Link &Via) const;
  cudaError_t addBatch(uint32_t Parent, const format::Link &Via);
  /// Makes a piece of each container after all.
  cudaError_t dissolveBatches();
  void packBatch(const Batch &B);

  // Collect.cpp
  HostRegion &add(const char *Base, const format::Node &Node,
                  const PointerSite &From);
  cudaError_t followLinks(uint32_t Number);
  cudaError_t followInstances(PointerSite From, const char *Object,
                              size_t Depth, uint64_t *Shifts);
  cudaError_t follow(const PointerSite &From);
  cudaError_t followContainer(const PointerSite &From,
                              const format::Type &Type);
  void addShared(HostRegion &Added);
  size_t countElements(uint32_t Type, const char *Container,
                       const char *&First) const;

  /// The whole objects of its node's type that the kernel may reach in \p P.
  std::pair<const char *, const char *> elementsOf(const HostRegion &P) const;
  cudaError_t followNewPieces();

  // Names.cpp
  std::string nameOf(uint32_t Number) const;
  std::string nameOf(const PointerSite &Pointer) const;

  // RawPointers.cpp
  struct KnownRange {
    const char *Begin, *End;
    uint32_t Type; ///< Of the object, or of each element.
    /// The run of overlapping and touching extents that this is part of.
    const char *RunBegin, *RunEnd;
  };
  cudaError_t resolvePointers();
  void indexExtents();
  const KnownRange *extentAround(const char *Pointer) const;
  cudaError_t resolve(const PointerSite &From, bool &Resolved);
  cudaError_t refuseUnresolved();
  char *residentCopyOf(const char *Begin, const char *End) const;

  // Pack.cpp
  void merge(size_t &Size);
  size_t reserve(size_t &Size, const char *Begin, size_t Bytes, size_t Align);
  char *copyOf(const HostRegion &P, const char *Host) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<char *>(
        P.Offset + (Host - P.Begin) +
        (P.Where == Place::Resident ? 0 : reinterpret_cast<uintptr_t>(Start)));
  }
  /// Where the packed bytes for \p Host are, or null if \p P leaves them out.
  char *imageOf(const HostRegion &P, const char *Host);

  // WriteBack.cpp
  cudaError_t checkWrites();
  cudaError_t restorePointers(const PointerSite &From, const HostRegion *Target,
                              const std::vector<Mapping> &ByCopy);
  cudaError_t copyBack(uint32_t Number, bool Commit);

  const Plan *ThePlan = nullptr;
  const format::Kernel *Kernel = nullptr;
  const format::Type *Types = nullptr;
  char *TheFrame = nullptr;
  std::vector<HostRegion> Regions;
  std::vector<RootInfo> Roots;
  std::vector<Block> Blocks;
  std::vector<Batch> Batches;
  std::vector<PointerSite> Unresolved;
  /// Pointers that pass as they are, but that the kernel may overwrite.
  std::vector<PointerSite> Passed;
  std::vector<const std::vector<Mapping> *> Residents;
  std::vector<KnownRange> Extents;
  std::set<std::tuple<const char *, const char *, const format::Node *>> Seen;
  size_t Followed = 0;
  bool MustMerge = false, WritesBack = false, Batching = false;

  std::vector<char> Image;
  size_t PrefixSize = 0, ImageSize = 0, Alignment = 1;
  char *Start = nullptr;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_CAPTUREGRAPH_H
