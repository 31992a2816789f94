//===- WriteCheck.cpp - Refuse writes that would be lost ------------------===//

#include "runtime/capture/WriteCheck.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"

#include <algorithm>
#include <optional>

using namespace ferry;
using namespace ferry::rt;
using format::Interval;

namespace {

/// The host bytes that are marked [[ferry::writeback]].
class MarkedRanges {
public:
  explicit MarkedRanges(const CaptureGraph &Graph) {
    // With this first entry, every search finds one.
    Ranges.emplace_back(nullptr, nullptr);
    for (const HostRegion &R : Graph.Regions) {
      auto [First, Last] = Graph.elementsOf(R);
      if (R.WriteBack)
        Ranges.emplace_back(First, Last);
      for (Interval Member : R.Node->WriteBack)
        for (const char *At = First; At < Last; At += R.Node->Size)
          Ranges.emplace_back(At + Member.Begin, At + Member.End);
    }
    std::sort(Ranges.begin(), Ranges.end());
    for (size_t I = 1; I < Ranges.size(); ++I)
      Ranges[I].second = std::max(Ranges[I].second, Ranges[I - 1].second);
  }

  /// Whether one marked range holds all of [Begin, End).
  bool contains(const char *Begin, const char *End) const {
    auto After = std::upper_bound(
        Ranges.begin(), Ranges.end(), Begin,
        [](const char *At, const auto &Range) { return At < Range.first; });
    return End <= After[-1].second;
  }

private:
  /// The start of each range, in order, with the greatest end so far.
  std::vector<std::pair<const char *, const char *>> Ranges;
};

} // namespace

cudaError_t rt::checkWrites(CaptureGraph &Graph) {
  std::optional<MarkedRanges> Marked;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    HostRegion &R = Graph.Regions[Id];
    if (!R.mayBeWritten() || (!R.size() && R.storage() != Storage::Resident))
      continue;
    Interval Written = R.Node->Written;
    if (!R.WriteBack) {
      if (!Marked)
        Marked.emplace(Graph);
      auto [First, Last] = Graph.elementsOf(R);
      R.WriteBack = Marked->contains(First + Written.Begin,
                                     Last - R.Node->Size + Written.End);
    }
    bool InPart =
        std::any_of(R.Node->WriteBack.begin(), R.Node->WriteBack.end(),
                    [&](Interval Member) { return Member.overlaps(Written); });
    if ((!R.WriteBack && !InPart) || R.storage() != Storage::Buffer)
      return refuse(*Graph.ThePlan,
                    "it may write host data through '" + pathTo(Graph, Id) +
                        "', but has only a copy of it",
                    WriteBackFix);
    Graph.WritesBack = true;
  }
  return cudaSuccess;
}
