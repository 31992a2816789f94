//===- Sites.h - Places in the source of device code ------------*- C++ -*-===//

#ifndef FERRY_SIM_SITES_H
#define FERRY_SIM_SITES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace llvm {
class DILocation;
} // namespace llvm

namespace ferry::sim {

/// A source location, with the calls through which it was inlined. The number
/// outlives its module, and equal locations have equal numbers.
using SiteId = uint32_t;
constexpr SiteId NoSite = 0;

/// These need the machine's lock.
SiteId siteOf(const llvm::DILocation *Location);
llvm::StringRef fileOf(SiteId Site);
/// A line for each function of a call chain, which starts with the innermost.
std::string describeSites(llvm::ArrayRef<SiteId> Chain);

struct Frame {
  std::string Function, File;
  unsigned Line = 0, Column = 0;
};
/// A line for each of \p Frames, each after a newline.
std::string describeFrames(llvm::ArrayRef<Frame> Frames);

} // namespace ferry::sim

#endif // FERRY_SIM_SITES_H
