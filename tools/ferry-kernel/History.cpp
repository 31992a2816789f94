//===- History.cpp - Answer requests for earlier cells --------------------===//

#include "tools/ferry-kernel/History.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"

#include <climits>
#include <fnmatch.h>

using nlohmann::json;

namespace {

class History final : public xeus::xhistory_manager {
  /// The history does not outlive the kernel, so this is the only session.
  static constexpr int ThisSession = 1;
  struct Cell {
    int Number;
    std::string Code;
  };

  /// A reply with the last \p Most of the cells that are wanted. It asks about
  /// the newest first. Outputs are not kept, and are given as null.
  json reply(int Most, bool WithOutput,
             llvm::function_ref<bool(const Cell &)> IsWanted) const {
    json Found = json::array();
    for (const Cell &Next : llvm::reverse(Cells))
      if (int(Found.size()) < Most && IsWanted(Next))
        Found.push_back(
            json::array({ThisSession, Next.Number,
                         WithOutput ? json::array({Next.Code, nullptr})
                                    : json(Next.Code)}));
    std::reverse(Found.begin(), Found.end());
    return {{"status", "ok"}, {"history", Found}};
  }

  void configure_impl() override {}

  void store_inputs_impl(int, int Number, const std::string &Code,
                         const std::string &) override {
    Cells.push_back({Number, Code});
  }

  json get_tail_impl(int Most, bool, bool WithOutput) const override {
    return reply(Most, WithOutput, [](const Cell &) { return true; });
  }

  json get_range_impl(int Session, int Start, int Stop, bool,
                      bool WithOutput) const override {
    return reply(INT_MAX, WithOutput, [&](const Cell &Next) {
      return (Session == 0 || Session == ThisSession) && Next.Number >= Start &&
             Next.Number < Stop;
    });
  }

  json search_impl(const std::string &Pattern, bool, bool WithOutput, int Most,
                   bool Unique) const override {
    llvm::StringSet<> Seen;
    return reply(Most, WithOutput, [&](const Cell &Next) {
      return fnmatch(Pattern.c_str(), Next.Code.c_str(), 0) == 0 &&
             (!Unique || Seen.insert(Next.Code).second);
    });
  }

  std::vector<Cell> Cells;
};

} // namespace

std::unique_ptr<xeus::xhistory_manager> ferry::jupyter::makeHistory() {
  return std::make_unique<History>();
}
