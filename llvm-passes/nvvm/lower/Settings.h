//===- Settings.h - The options of the lowering passes ----------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LOWER_SETTINGS_H
#define FERRY_PASSES_NVVM_LOWER_SETTINGS_H

#include <functional>
#include <optional>
#include <string>

namespace ferry::nvvm {

enum class DebugLevel { Lines, Variables };

struct Settings {
  /// As in `sm_90`. If empty, it is that of the module's functions, or sm_75.
  std::string Architecture;
  /// The PTX version that libNVVM writes, as in 82. Seldom needed.
  std::function<unsigned()> PTXVersion = [] { return 90; };
  /// Where these are not set, the module decides, and the passes set them.
  std::optional<bool> FlushDenormals, Contract;
  /// The most of the module's debug information that is kept. The passes lower
  /// it to what the module has.
  std::optional<DebugLevel> Debug = DebugLevel::Variables;
  /// The module will be linked with NVRTC's LTO-IR.
  bool ForLinkTime = false;
  unsigned TimeLimit = 300; ///< In seconds, for each job in a child process.
};

/// The layout of today's nvptx64, for a module that names none.
constexpr const char *DefaultLayout =
    "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LOWER_SETTINGS_H
