//===- LaunchReport.cpp - What the user is told of a launch ---------------===//

#include "runtime/capture/LaunchReport.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/PointerChecks.h"
#include "runtime/support/Report.h"

#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

cudaError_t rt::refuse(const Plan &P, const std::string &Problem,
                       const std::string &Fix) {
  say("the launch of kernel '" + P.Kernel.Name + "' failed: " + Problem +
      "\n  to fix this, " + Fix);
  // A <<<>>> launch has no result, and only CUDA can set the last error.
  P.Api.GetDevice(nullptr);
  return cudaErrorInvalidValue;
}

bool rt::isFirstWarning(const void *Subject, Doubt About) {
  static auto &Lock = *new std::mutex;
  static auto &Given = *new std::set<std::pair<const void *, Doubt>>;
  std::lock_guard Guard(Lock);
  return Given.insert({Subject, About}).second;
}

void rt::warn(const Plan &P, const std::string &Problem,
              const std::string &Fix) {
  say("warning: kernel '" + P.Kernel.Name + "' " + Problem +
      "\n  to fix this, " + Fix);
}

/// Whether the compiler knows that \p R is a copy, and so has given the warning
/// about its address.
static bool isCertainlyCopied(const CaptureGraph &Graph, const HostRegion &R) {
  return R.isRoot() || R.From.Link->HostLocal ||
         Graph.typeOf(*R.From.Link).Contents.OnHost;
}

void rt::warnOfUnseenUses(const CaptureGraph &Graph, const RangeSet &Returned) {
  const format::Node *Done = nullptr;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (R.Node == Done || Graph.isArgument(Id))
      continue;
    if (R.Node->HidesPointers && R.Node->Escapes &&
        isFirstWarning(R.Node, Doubt::HiddenPointer) &&
        holdsUnrelocatedAddress(Graph, R))
      warn(*Graph.ThePlan,
           "may follow a pointer in '" + pathTo(Graph, Id) +
               "' that Ferry cannot find, and that stays a host address",
           "access the pointer as a member of the object's declared type");
    bool IsCovered = Returned.contains(R);
    if (R.Node->Escapes && !IsCovered && !isCertainlyCopied(Graph, R) &&
        isFirstWarning(R.Node, Doubt::Escape))
      warn(*Graph.ThePlan,
           "lets the address of '" + pathTo(Graph, Id) +
               "' escape, but that is the address of a copy, which must not be "
               "written and lives only until the launch ends",
           "store the value instead, or keep the data in device memory");
    if (!IsCovered)
      Done = R.Node;
  }
}

bool rt::isTracing() {
  static const bool Tracing = isEnabled("FERRY_TRACE");
  return Tracing;
}

void rt::trace(const Plan &P, const std::string &Name, uint64_t Bytes,
               const char *How) {
  say("kernel '" + P.Kernel.Name + "' gets '" + Name +
      "': " + std::to_string(Bytes) + " bytes " + How);
}

static void countCopy(const void *Identity, const std::string &Name,
                      uint64_t Bytes) {
  constexpr uint64_t Gigabyte = 1000000000;
  static auto &Lock = *new std::mutex;
  static auto &Totals = *new std::unordered_map<const void *, uint64_t>;
  std::lock_guard Guard(Lock);
  uint64_t &Total = Totals[Identity];
  if (Total < Gigabyte && Total + Bytes >= Gigabyte)
    say("launches have copied a gigabyte of '" + Name +
        "'; if it seldom changes, declare it const or [[ferry::manual]], or "
        "keep it in device memory");
  Total += Bytes;
}

void rt::reportCopies(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  struct Bytes {
    uint64_t InParam = 0, InBuffer = 0;
  };
  std::vector<Bytes> Totals(Graph.Roots.size());
  // Each region comes after its parent, so one pass finds all the roots.
  std::vector<RegionId> RootOf(Graph.Regions.size());
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    RootOf[Id] = R.isRoot() ? Id : RootOf[R.From.Parent];
    // An argument would be passed without Ferry too.
    if (R.storage() == Storage::Param && !Graph.isArgument(Id))
      Totals[RootOf[Id]].InParam += R.size();
    else if (Layout.of(Id).How == Transfer::Staged)
      Totals[RootOf[Id]].InBuffer += R.size();
  }
  // Bytes that regions share count for the first of them.
  uint32_t Current = format::None;
  const char *Counted = nullptr;
  for (auto [Id, Index] : Layout.members()) {
    const HostRegion &R = Graph.Regions[Id];
    if (std::exchange(Current, Index) != Index)
      Counted = R.Begin;
    Totals[RootOf[Id]].InBuffer += R.intersect({Counted, R.End}).size();
    Counted = std::max(Counted, R.End);
  }
  for (const ContainerBatch &B : Graph.Batches)
    Totals[RootOf[B.Parent]].InBuffer += B.Size;

  const Plan &P = *Graph.ThePlan;
  for (RegionId Id = 0; Id < Graph.Roots.size(); ++Id) {
    const CaptureRoot &Root = Graph.Roots[Id];
    auto [InParam, InBuffer] = Totals[Id];
    if (isTracing() && InParam)
      trace(P, *Root.Name, InParam,
            P.Kernel.Frame.Spilled ? "in a buffer" : "in a kernel parameter");
    if (isTracing() && InBuffer)
      trace(P, *Root.Name, InBuffer, "in a buffer");
    if (InBuffer)
      countCopy(Root.Identity, *Root.Name, InBuffer);
  }
}
