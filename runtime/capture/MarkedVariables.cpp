//===- MarkedVariables.cpp - Variables that are written back --------------===//

#include "runtime/capture/MarkedVariables.h"

#include "runtime/capture/ObjectLayout.h"

#include <map>
#include <mutex>
#include <shared_mutex>

using namespace ferry;
using namespace ferry::rt;

namespace {

struct MarkedVariable : HostRange {
  const format::ImageRecord *Image;
  const format::Type *Types;
  const format::Variable *Info;
};

struct Table {
  std::shared_mutex Lock;
  /// Several files can register one variable.
  std::multimap<const char *, MarkedVariable> ByEnd;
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
      table().ByEnd.insert(
          {End, {{Begin, End}, &Image, Manifest.Types.data(), &Info}});
    }
  }
}

void rt::removeMarkedVariables(const format::ImageRecord &Image) {
  std::lock_guard Guard(table().Lock);
  auto &ByEnd = table().ByEnd;
  for (auto At = ByEnd.begin(); At != ByEnd.end();)
    At = At->second.Image == &Image ? ByEnd.erase(At) : std::next(At);
}

void rt::findMarkedVariables(const RangeSet &Bytes, RangeSet &Marked) {
  std::shared_lock Guard(table().Lock);
  const auto &ByEnd = table().ByEnd;
  const char *Done = nullptr;
  for (HostRange Range : Bytes.ranges())
    for (auto At = ByEnd.upper_bound(std::max(Range.Begin, Done));
         At != ByEnd.end() && At->second.Begin < Range.End; ++At) {
      const MarkedVariable &V = At->second;
      if (V.Info->WriteBack)
        Marked.add(V);
      else
        addMarkedMembers(V.Types, V.Info->Type, V, Marked);
      Done = V.End;
    }
}

void rt::findMarkedContents(RangeSet &Marked) {
  std::shared_lock Guard(table().Lock);
  for (const auto &[End, V] : table().ByEnd)
    addMarkedContents(V.Types, *V.Image, V.Info->Type, V, V.Info->WriteBack,
                      Marked);
}
