//===- FatbinPath.h - The fatbin that host code embeds ----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_FATBINPATH_H
#define FERRY_PLUGIN_SUPPORT_FATBINPATH_H

#include "clang/Basic/CodeGenOptions.h"

namespace ferry {

/// Returns the option that -fcuda-include-gpubinary sets. Clang renames it
/// after version 22 (llvm-project#216090), so only this function spells it.
///
/// Assumption: code generation does not open the file until the end of the
/// translation unit, so a consumer that runs before it may still set the path.
inline std::string &fatbinPath(clang::CodeGenOptions &Options) {
  return Options.CudaGpuBinaryFileName;
}

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_FATBINPATH_H
