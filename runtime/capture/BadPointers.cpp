//===- BadPointers.cpp - Pointers that a kernel cannot use ----------------===//

#include "runtime/capture/BadPointers.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/support/Report.h"

#include <set>

using namespace ferry;
using namespace ferry::rt;

namespace {

struct Wording {
  const char *Before, *OfPointer, *OfHolder, *Fix;
};

/// In the order of BadPointer::Reason.
constexpr Wording Wordings[] = {
    {"", " points to host memory, and Ferry cannot know how much",
     " points to host memory, and Ferry cannot know how much",
     "use a std::span or a std::vector, or device memory"},
    {"",
     " is a host pointer that is ambiguous: it is the end of a captured "
     "object, and may be the start of another",
     " holds a host pointer that is ambiguous: it is the end of a captured "
     "object, and may be the start of another",
     "use a std::span or an index, or device memory"},
    {"", " is the address of host code", " holds the address of host code",
     "call the function by name, or choose it in the kernel"},
    {"it makes a virtual call on the host object ", ", or uses a virtual base",
     " or uses a virtual base",
     "call the function on the object's own type, declare it final, or "
     "construct the object in device code"},
    {"", " leads to memory that neither the host nor the device has",
     " leads to memory that neither the host nor the device has",
     "keep that memory allocated until the launch"}};

constexpr size_t MaxListed = 32;

} // namespace

bool rt::isPageableAllowed() {
  static const bool Allowed = isEnabled("FERRY_PAGEABLE");
  return Allowed;
}

cudaError_t rt::refuseBadPointers(const CaptureGraph &Graph,
                                  const std::vector<BadPointer> &All) {
  std::vector<std::string> Problems;
  std::set<const format::Link *> Links;
  std::set<std::string> Names;
  std::set<BadPointer::Reason> Reasons;
  for (const auto &[Site, Why] : All) {
    if (!Links.insert(Site.Link).second)
      continue;
    std::string Name = pathTo(Graph, Site);
    if (!Names.insert(Name).second)
      continue;
    Reasons.insert(Why);
    const Wording &Text = Wordings[Why];
    std::string Holder = libraryTypeAround(Graph, Site);
    Problems.push_back(Text.Before + ("'" + Name + "'") +
                       (Holder.empty()
                            ? Text.OfPointer
                            : ", a " + Holder + "," + Text.OfHolder));
    if (Why == BadPointer::UnknownSize && isPageableAllowed())
      Problems.back() +=
          " (FERRY_PAGEABLE is set, but this device cannot read host memory)";
  }

  std::string Problem = Problems.front(), Fix;
  if (Problems.size() > 1) {
    Problem = "it cannot use " + std::to_string(Problems.size()) +
              " of the pointers that it may follow";
    for (size_t I = 0; I < std::min(Problems.size(), MaxListed); ++I)
      Problem += "\n  " + Problems[I];
    if (Problems.size() > MaxListed)
      Problem +=
          "\n  and " + std::to_string(Problems.size() - MaxListed) + " more";
  }
  for (BadPointer::Reason Why : Reasons)
    Fix += (Fix.empty() ? "" : "; and ") + std::string(Wordings[Why].Fix);
  return refuse(*Graph.ThePlan, Problem, Fix);
}
