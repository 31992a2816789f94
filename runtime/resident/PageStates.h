//===- PageStates.h - Who has the current values of each page ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_RESIDENT_PAGESTATES_H
#define FERRY_RUNTIME_RESIDENT_PAGESTATES_H

#include "runtime/support/HostRanges.h"

#include <cstdint>

namespace ferry::rt {

/// The order matters: a kernel can read the pages from Shared on.
enum class PageState : uint8_t {
  Host,    ///< The host may write it, so the device's copy is stale.
  Watched, ///< The same, but it is read-only, so that a change is noticed.
  Blank,   ///< It is newly allocated, and has no access. The host has zeros.
  Shared,  ///< Both have it, and it is read-only.
  Device,  ///< Only the device has it, and the host has no access.
};

/// The pages of one block, as runs of one state.
class PageStates {
public:
  struct Run : HostRange {
    PageState State;
  };

  explicit PageStates(HostRange Pages) : Runs{{Pages, PageState::Host}} {}

  size_t size() const { return Runs.size(); }
  /// The run that has the byte at \p Address, or null.
  const Run *at(const char *Address) const {
    const Run *Found = nullptr;
    forEachOverlap(Runs, {Address, Address + 1},
                   [&](const Run &Each, HostRange) { Found = &Each; });
    return Found;
  }
  /// The runs in \p Pages, cut to fit. They stay valid when set() is called.
  std::vector<Run> in(HostRange Pages) const {
    std::vector<Run> Found;
    forEachOverlap(Runs, Pages, [&](const Run &Each, HostRange Part) {
      Found.push_back({Part, Each.State});
    });
    return Found;
  }
  /// Whether \p Test holds for the state of any of \p Pages.
  template <class Function> bool any(HostRange Pages, Function Test) const {
    bool Found = false;
    forEachOverlap(Runs, Pages, [&](const Run &Each, HostRange) {
      Found = Found || Test(Each.State);
    });
    return Found;
  }
  bool has(HostRange Pages, PageState Wanted) const {
    return any(Pages, [&](PageState State) { return State == Wanted; });
  }

  void set(HostRange Pages, PageState State) {
    std::vector<Run> New;
    auto Add = [&](Run Next) {
      if (Next.empty())
        return;
      if (!New.empty() && New.back().State == Next.State)
        New.back().End = Next.End;
      else
        New.push_back(Next);
    };
    for (const Run &Each : Runs) {
      Add({{Each.Begin, std::min(Each.End, Pages.Begin)}, Each.State});
      Add({Each.intersect(Pages), State});
      Add({{std::max(Each.Begin, Pages.End), Each.End}, Each.State});
    }
    Runs = std::move(New);
  }

private:
  std::vector<Run> Runs;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_RESIDENT_PAGESTATES_H
