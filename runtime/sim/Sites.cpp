//===- Sites.cpp - Places in the source of device code --------------------===//

#include "runtime/sim/Sites.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/StringSaver.h"

using namespace ferry::sim;
using namespace llvm;

namespace {

/// Of a longer chain, only the two ends are shown.
constexpr size_t MostFrames = 24;
/// The arguments of a library's templates can run to pages.
constexpr size_t LongestName = 80;

/// The function, the file, the line, the column and where it was inlined.
using Site = std::tuple<const char *, const char *, unsigned, unsigned, SiteId>;

struct SiteTable {
  BumpPtrAllocator Text;
  UniqueStringSaver Strings{Text};
  std::vector<Site> Sites = {{}};
  DenseMap<Site, SiteId> Numbers;
};

SiteTable &table() {
  static SiteTable &Only = *new SiteTable;
  return Only;
}

} // namespace

SiteId ferry::sim::siteOf(const DILocation *Location) {
  if (!Location)
    return NoSite;
  SiteTable &Table = table();
  StringRef Function = Location->getScope()->getSubprogram()->getName();
  Site Made = {Table.Strings.save(Function.take_front(LongestName + 1)).data(),
               Table.Strings.save(Location->getFilename()).data(),
               Location->getLine(), Location->getColumn(),
               siteOf(Location->getInlinedAt())};
  auto [Entry, IsNew] = Table.Numbers.try_emplace(Made, Table.Sites.size());
  if (IsNew)
    Table.Sites.push_back(Made);
  return Entry->second;
}

StringRef ferry::sim::fileOf(SiteId Site) {
  return std::get<1>(table().Sites[Site]);
}

std::string ferry::sim::describeSites(ArrayRef<SiteId> Chain) {
  std::vector<Frame> Frames;
  for (SiteId Next : Chain) {
    while (Next != NoSite) {
      auto [Function, File, Line, Column, InlinedAt] = table().Sites[Next];
      Frames.push_back({Function, File, Line, Column});
      Next = InlinedAt;
    }
  }
  return describeFrames(Frames);
}

std::string ferry::sim::describeFrames(ArrayRef<Frame> Frames) {
  if (Frames.size() > MostFrames + 1)
    return describeFrames(Frames.take_front(MostFrames / 2)) +
           formatv("\n    ({0} more)", Frames.size() - MostFrames).str() +
           describeFrames(Frames.take_back(MostFrames / 2));
  std::string Text;
  for (const Frame &F : Frames) {
    Text += "\n    in " + F.Function.substr(0, LongestName);
    if (F.Function.size() > LongestName)
      Text += "...";
    if (!F.File.empty())
      Text += " at " + F.File;
    if (F.Line)
      Text += formatv(":{0}:{1}", F.Line, F.Column);
  }
  return Text;
}
