//===- CopyReport.cpp - How much a launch copies, and of what -------------===//

#include "runtime/capture/CopyReport.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/support/Report.h"

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// A variable of the user's, with all that it leads to.
struct Copied {
  RegionId Region;
  uint64_t InParam = 0, InBuffer = 0, Returned = 0;
};

/// An argument is often a closure, which a launcher has named. What it captures
/// counts as a variable then, and so does each member of a captured `this`.
bool startsVariable(const CaptureGraph &Graph, const HostRegion &R) {
  if (R.isView())
    return false;
  if (R.isRoot() || R.From.Link->HostLocal || Graph.isArgument(R.From.Parent))
    return true;
  const format::Link *Outer = Graph.Regions[R.From.Parent].From.Link;
  constexpr std::string_view This = ".this";
  return Outer && Outer->Path.size() >= This.size() &&
         !Outer->Path.compare(Outer->Path.size() - This.size(), This.size(),
                              This);
}

std::vector<Copied> countBytes(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  std::vector<Copied> Totals;
  auto AddToBuffer = [&](Copied &Total, HostRange Bytes) {
    Total.InBuffer += Bytes.size();
    if (!Graph.Returned.empty())
      Graph.Returned.split(Bytes, [&](HostRange Part, bool IsReturned) {
        Total.Returned += IsReturned ? Part.size() : 0;
      });
  };
  // Each region comes after its parent, so one pass finds all the variables.
  std::vector<uint32_t> VariableOf(Graph.Regions.size());
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (startsVariable(Graph, R)) {
      VariableOf[Id] = Totals.size();
      Totals.push_back({Id});
    } else {
      VariableOf[Id] = VariableOf[R.From.Parent];
    }
    // An argument would be passed without Ferry too.
    if (R.storage() == Storage::Param && !Graph.isArgument(Id))
      Totals[VariableOf[Id]].InParam += R.size();
    else if (Layout.of(Id).How == Transfer::Staged)
      AddToBuffer(Totals[VariableOf[Id]], R);
  }
  // Bytes that regions share count for the first of them.
  uint32_t Current = format::None;
  const char *Counted = nullptr;
  for (auto [Id, Index] : Layout.members()) {
    const HostRegion &R = Graph.Regions[Id];
    if (std::exchange(Current, Index) != Index)
      Counted = R.Begin;
    AddToBuffer(Totals[VariableOf[Id]], R.intersect({Counted, R.End}));
    Counted = std::max(Counted, R.End);
  }
  for (const ContainerBatch &B : Graph.Batches)
    Totals[VariableOf[B.Parent]].InBuffer += B.Size;
  return Totals;
}

const char *adviceOn(const CaptureGraph &Graph, const Copied &Variable) {
  if (Variable.Returned)
    return "kernels write it, so keep it in device memory, and copy it back "
           "when the host needs it";
  if (Variable.Region >= Graph.Roots.size() ||
      Graph.isArgument(Variable.Region))
    return "keep it in device memory, or if it seldom changes, in a global "
           "that is const or [[ferry::manual]]";
  if (Graph.Roots[Variable.Region].MeantToStay)
    return "these launches cannot share one copy of it, so keep it in device "
           "memory";
  return "if it seldom changes, declare it const or [[ferry::manual]], or keep "
         "it in device memory";
}

void countCopy(const CaptureGraph &Graph, const Copied &Variable) {
  constexpr uint64_t Gigabyte = 1000000000;
  static auto &Lock = *new std::mutex;
  static auto &Totals = *new std::unordered_map<const void *, uint64_t>;
  const HostRegion &R = Graph.Regions[Variable.Region];
  std::lock_guard Guard(Lock);
  uint64_t &Total =
      Totals[R.isRoot() ? Graph.Roots[Variable.Region].Identity : R.From.Link];
  if (Total < Gigabyte && Total + Variable.InBuffer >= Gigabyte)
    say("launches have copied a gigabyte of '" +
        pathTo(Graph, Variable.Region) + "'; " + adviceOn(Graph, Variable));
  Total += Variable.InBuffer;
}

} // namespace

void rt::trace(const Plan &P, const std::string &Name, uint64_t Bytes,
               const char *How) {
  say("kernel '" + P.Kernel.Name + "' gets '" + Name +
      "': " + std::to_string(Bytes) + " bytes " + How);
}

void rt::reportCopies(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  const Plan &P = *Graph.ThePlan;
  // Counting a million nodes takes a tenth of their launch. So of such launches
  // only some are counted, and stand for those before them.
  constexpr size_t ManyRegions = 1 << 16, CountedEvery = size_t(256) << 20;
  static std::atomic<size_t> Uncounted;
  size_t Weight = 1;
  if (Graph.Regions.size() > ManyRegions && !isTracing()) {
    const size_t Size = std::max<size_t>(Layout.allocationSize(), 1);
    if ((Uncounted += Size) < CountedEvery)
      return;
    Weight = Uncounted.exchange(0) / Size;
  }
  for (Copied &Each : countBytes(Layout)) {
    if (isTracing() && Each.InParam)
      trace(P, pathTo(Graph, Each.Region), Each.InParam,
            P.Kernel.Frame.Spilled ? "in a buffer" : "in a kernel parameter");
    if (isTracing() && Each.InBuffer)
      trace(P, pathTo(Graph, Each.Region), Each.InBuffer, "in a buffer");
    if ((Each.InBuffer *= Weight))
      countCopy(Graph, Each);
  }
}

void rt::reportDirectCopies(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  for (const Block &Each : Layout.blocks()) {
    if (!Each.Direct)
      continue;
    if (isTracing())
      trace(*Graph.ThePlan, pathTo(Graph, Each.First), Each.size(),
            "in a buffer");
    countCopy(Graph,
              {Each.First, 0, Each.size(), Each.Original ? Each.size() : 0});
  }
}

void rt::traceWriteBack(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  for (const Copied &Each : countBytes(Layout))
    if (Each.Returned)
      say("kernel '" + Graph.ThePlan->Kernel.Name + "' writes back '" +
          pathTo(Graph, Each.Region) + "': " + std::to_string(Each.Returned) +
          " bytes");
}
