//===- MarkedVariables.cpp - Variables that are written back --------------===//

#include "runtime/capture/MarkedVariables.h"

#include "runtime/capture/ObjectLayout.h"

#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>

using namespace ferry;
using namespace ferry::rt;

namespace {

struct Table {
  std::shared_mutex Lock;
  /// Several files can register one variable.
  std::multimap<const char *, TypedObjects> ByEnd;
};

Table &table() {
  static Table &Only = *new Table;
  return Only;
}

} // namespace

void rt::addMarkedVariables(const format::ImageRecord &Image,
                            const format::Manifest &Manifest) {
  std::lock_guard Guard(table().Lock);
  for (size_t I = 0; I < Manifest.Variables.size(); ++I) {
    const format::Variable &Info = Manifest.Variables[I];
    if (const char *Begin = Image.Variables[I].Address) {
      const char *End = Begin + Manifest.Types[Info.Type].Size;
      table().ByEnd.insert({End,
                            {{Begin, End},
                             Manifest.Types.data(),
                             &Image,
                             Info.Type,
                             Info.WriteBack}});
    }
  }
}

void rt::removeMarkedVariables(const format::ImageRecord &Image) {
  std::lock_guard Guard(table().Lock);
  auto &ByEnd = table().ByEnd;
  for (auto At = ByEnd.begin(); At != ByEnd.end();)
    At = At->second.Image == &Image ? ByEnd.erase(At) : std::next(At);
}

static void addMarks(const TypedObjects &In, HostRange Wanted,
                     RangeSet &Marked) {
  if (In.IsMarked)
    Marked.add(In.intersect(Wanted));
  else
    addMarkedMembers(In.Types, In.Type, In, Wanted, Marked);
}

void rt::findMarkedVariables(const RangeSet &Bytes, RangeSet &Marked) {
  std::shared_lock Guard(table().Lock);
  const auto &ByEnd = table().ByEnd;
  for (HostRange Range : Bytes.ranges())
    for (auto At = ByEnd.upper_bound(Range.Begin);
         At != ByEnd.end() && At->second.Begin < Range.End; ++At)
      addMarks(At->second, Range, Marked);
}

void rt::findMarkedContents(std::vector<TypedObjects> Others, Depth How,
                            const RangeSet &Bytes, RangeSet &Marked) {
  std::shared_lock Guard(table().Lock);
  for (const auto &[End, Variable] : table().ByEnd)
    Others.push_back(Variable);
  std::set<const char *> Covered;
  searchContainers(std::move(Others), How, [&](const TypedObjects &Elements) {
    forEachOverlap(Bytes.ranges(), Elements, [&](HostRange Range, HostRange) {
      addMarks(Elements, Range, Marked);
      if (Elements.IsMarked && Elements.contains(Range))
        Covered.insert(Range.Begin);
    });
    return Covered.size() == Bytes.ranges().size();
  });
}
