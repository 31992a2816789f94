//===- GraphWalker.h - Find the objects that a launch needs -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H
#define FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H

#include "runtime/capture/CaptureGraph.h"
#include "runtime/capture/PointerResolver.h"

#include <set>

namespace ferry::rt {

/// The traversal. Call reset(), add the roots, and call walk(). It reads host
/// memory and changes none. A walker keeps its memory from launch to launch.
class GraphWalker {
public:
  /// \p Frame is the launch's frame, or null if nothing is passed in one.
  void reset(const Plan &P, char *Frame);

  /// Adds a host variable. It goes to the frame if its route is Param, and
  /// otherwise to the buffer.
  RegionId addVariable(const format::Root &Root);
  /// Adds an argument that has pointers. They are relocated in \p Copy.
  void addArgument(const format::Argument &Argument, const char *Original,
                   char *Copy);
  /// Lets pointers lead into a snapshot that the kernel gets anyway.
  void addResident(const std::vector<Mapping> &Mappings) {
    Graph.Residents.push_back(&Mappings);
  }

  enum class Batching : bool { Off, On };
  /// Finds all that is reachable from the roots, or refuses the launch. A
  /// container in a batch is missing from BufferPacker::mappings().
  cudaError_t walk(Batching Mode);

  const CaptureGraph &graph() const {
    assert(Walked && "the graph is not complete before walk() has succeeded");
    return Graph;
  }

private:
  HostRegion &addRoot(const char *Base, uint32_t Node, const CaptureRoot &Root);
  HostRegion &addTarget(const char *Base, const PointerSite &From);
  HostRegion &addRegion(const char *Base, const format::Node &Node,
                        const PointerSite &From);
  void deduplicate(HostRegion &Added);
  void leaveUnrelocated(const PointerSite &Site);

  cudaError_t scanNewRegions();
  cudaError_t scan(RegionId Id);
  cudaError_t followInArrays(PointerSite Site, const char *Object, size_t Depth,
                             uint64_t *Shifts);
  cudaError_t follow(const PointerSite &Site);
  cudaError_t followContainer(const PointerSite &Site);

  cudaError_t addBatch(RegionId Parent, const format::Link &Link);
  cudaError_t splitBatches();

  cudaError_t resolvePointers();
  void addResolved(const PointerSite &Site, const Resolution &Found);

  CaptureGraph Graph;
  char *TheFrame = nullptr;
  /// The regions from this one on are the work list.
  RegionId NextToScan = 0;
  /// The objects that have been scanned and that may be reached again.
  std::set<std::tuple<const char *, const char *, const format::Node *>>
      Visited;
  /// Host pointers whose targets have no known size so far.
  std::vector<PointerSite> Unresolved;
  PointerResolver Resolver;
  bool MayBatch = false, Walked = false;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_GRAPHWALKER_H
