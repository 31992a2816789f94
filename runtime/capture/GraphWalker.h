//===- GraphWalker.h - Find the objects that a launch needs -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H
#define FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H

#include "runtime/capture/BlockIndex.h"
#include "runtime/capture/CaptureGraph.h"
#include "runtime/capture/PointerResolver.h"
#include "runtime/memory/AddressKinds.h"
#include "runtime/memory/DeviceContext.h"

#include <map>
#include <set>
#include <tuple>

namespace ferry::rt {

/// The traversal. Call reset(), add the roots, and call walk(). It reads host
/// memory and changes none. A walker keeps its memory from launch to launch.
class GraphWalker {
public:
  /// \p Frame is the launch's frame, or null if nothing is passed in one.
  /// If \p Shared is given, a pointer in a parameter may lead into the buffer
  /// of a graph node, which is then added to it. See NodeArguments.h.
  void reset(const Plan &P, char *Frame, RetainedBuffers *Shared = nullptr);

  /// Adds a host variable. It goes to the frame if its route is Param, and
  /// otherwise to the buffer. \p Copy, if given, stands for the variable.
  RegionId addVariable(const format::Root &Root, const char *Copy = nullptr);
  /// Adds an argument that has pointers. They are relocated in \p Copy.
  void addArgument(const format::Argument &Argument, const char *Original,
                   char *Copy);
  /// Lets pointers lead into a snapshot that the kernel gets anyway.
  void addResident(const ResidentData &Data) {
    Graph.Residents.push_back(&Data);
  }

  /// Later launches look addresses up in a snapshot. So it has no batches and
  /// no two copies of one byte, and its graph says what was consulted.
  enum class Purpose : bool { Launch, Snapshot };
  /// Finds all that is reachable from the roots, or refuses the launch.
  /// What lies below \p Stack on this thread's stack is no variable of the
  /// program's.
  cudaError_t walk(Purpose For, const void *Stack = nullptr);
  /// After walk(): gives the graph the device's code addresses.
  void setDeviceCode(const std::vector<const char *> *Addresses) {
    Graph.DeviceCode = Addresses;
  }
  /// What the kernel may fault on, though that is too unlikely for a refusal.
  const std::vector<BadPointer> &suspects() const { return Suspects; }
  /// After walk(): a region that no other overlaps is at \p Copy already.
  void useResidentCopy(RegionId Id, char *Copy) {
    Graph.Regions[Id].setResidentCopy(Copy);
  }
  /// The host memory that it keeps, roughly.
  size_t capacity() const {
    return Graph.Regions.capacity() * 2 * sizeof(HostRegion) +
           Graph.Marked.ranges().capacity() * sizeof(HostRange) +
           Graph.Aliases.capacity() * sizeof(Alias) + Blocks.capacity() +
           (Unresolved.capacity() + Graph.StoredSites.capacity()) *
               sizeof(PointerSite);
  }
  /// Whether the walk has found one of the code addresses that read \p Root.
  bool metReaderOf(const format::Root &Root) const;
  /// Whether warnOfUnseenUses() may have something to say.
  bool hasUnseenUses() const { return UnseenUses; }

  const CaptureGraph &graph() const {
    assert(Walked && "the graph is not complete before walk() has succeeded");
    return Graph;
  }
  CaptureGraph &graph() {
    assert(Walked && "the graph is not complete before walk() has succeeded");
    return Graph;
  }

private:
  /// The most dimensions of the arrays around one pointer.
  static constexpr size_t MaxArrayDepth = 32;

  HostRegion &addRoot(const char *Base, uint32_t Node, const CaptureRoot &Root);
  HostRegion &addTarget(const char *Base, const PointerSite &From);
  HostRegion &addRegion(const char *Base, const format::Node &Node,
                        const PointerSite &From);
  void noteUses(const format::Node &Node, const PointerSite &From);
  void deduplicate(HostRegion &Added);
  void findInSnapshots(HostRegion &Added);
  void consult(const char *Begin, size_t Size);
  bool passesAsItIs(const PointerSite &Site, const char *Pointer);
  bool isOnHost(const PointerSite &Site, const char *Pointer);
  bool leadsToNodeBuffer(const PointerSite &Site);
  cudaError_t checkSharedIdentity() const;
  bool mayBeDead(const PointerSite &Site) const;

  cudaError_t scanNewRegions();
  cudaError_t scan(RegionId Id);
  cudaError_t followInArrays(PointerSite Site, const char *Object, size_t Depth,
                             uint64_t *Shifts);
  cudaError_t follow(PointerSite Site);
  cudaError_t followContainer(const PointerSite &Site);
  void followReference(const PointerSite &Site, const char *Referent);

  // These are in HeapWalk.cpp.
  enum class Outcome : uint8_t { Null, Live, Freed, Junk };
  Outcome followIntoHeap(const PointerSite &Site, const char *Pointer);
  void addNeighbors(const format::Node &Target, const char *Pointer,
                    format::HostExtent &Extent) const;
  cudaError_t followOptional();
  void giveUpOn(const PointerSite &Site, const format::Node &Target);
  void addSmallBlock(const PointerSite &Site, const char *Pointer,
                     HostRange Whole);
  bool addAlias(const PointerSite &Site, const char *Pointer, RegionId Head,
                RegionId &First);
  void addAllocation(const PointerSite &Site, const char *Pointer,
                     const format::HostExtent &Extent);
  cudaError_t followInObject(const format::Link &Link, RegionId Id,
                             const char *Object, Certainty Is);
  bool isPlainPointer(const format::Link &Link) const;
  cudaError_t scanAllocation(RegionId Id);
  cudaError_t scanRepeated(RegionId Id, const format::Link &Link);
  void findSharedBlocks();
  void checkUnknownPointers();

  // These are in CodeWalk.cpp.
  /// \returns false if the pointer at \p Site is not to the host's code.
  bool followCode(const PointerSite &Site);
  uint32_t findCode(const PointerSite &Site);
  void addView(const PointerSite &Site, const format::Case &Case);
  void excuseUnreadVariables();

  cudaError_t addBatch(RegionId Parent, const format::Link &Link);
  cudaError_t splitBatches();

  cudaError_t resolvePointers();
  char *resolveInSnapshots(const PointerSite &Site);
  cudaError_t resolve(const PointerSite &Site, bool &Found);
  cudaError_t refuseMisread(const PointerSite &Site) const;
  void widenOverruns();
  void keepOutOfFrame();

  CaptureGraph Graph;
  char *TheFrame = nullptr;
  RetainedBuffers *SharedBuffers = nullptr;
  /// A pointer into one of those whose value the kernel may compare.
  PointerSite ComparedShared;
  /// A queue that starts at NextToScan, and a stack for the small blocks.
  std::vector<RegionId> ToScan, BlocksToScan;
  size_t NextToScan = 0;
  /// The objects that have been scanned and that may be reached again, each
  /// with the node or the link that it was scanned for.
  std::set<std::tuple<const char *, const char *, const void *>> Visited;
  BlockIndex Blocks;
  /// The pointers for followOptional().
  std::vector<std::pair<PointerSite, format::HostExtent>> Optional;
  const void *LiveStack = nullptr;
  size_t Gap = 0, StrayElements = 0;
  /// What followIntoHeap() has found last.
  Outcome Last = Outcome::Null;
  /// A pointer to host data whose layout differs on the device.
  PointerSite Misread;
  /// The variables that the kernel reads only by way of the host's code.
  std::vector<std::pair<RegionId, const format::Root *>> ReadByHostCode;
  /// Caches HostCode::findCopy().
  std::map<const char *, uint32_t> TableCopies;
  /// Host pointers whose targets have no known size so far.
  std::vector<PointerSite> Unresolved;
  /// The pointers for which the launch will be refused, and for which not.
  std::vector<BadPointer> Bad, Suspects;
  PointerResolver Resolver;
  /// The referents that the kernel may index past their declared type.
  std::vector<RegionId> Overruns;
  bool MayBatch = false, ForSnapshot = false;
  /// It has followed the pointers in an array of unknown length.
  bool ScannedArray = false;
  /// It has followed a link that MayBeNumber.
  bool MetOverlaid = false;
  bool UnseenUses = false, MayWrite = false, Walked = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H
