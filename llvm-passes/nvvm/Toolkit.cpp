//===- Toolkit.cpp - Where the parts of a CUDA Toolkit are ----------------===//

#include "llvm-passes/nvvm/Toolkit.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ferry::nvvm;
using namespace llvm;

Toolkit Toolkit::around(StringRef Path) {
  using sys::path::parent_path;
  return {parent_path(parent_path(parent_path(Path))).str(), "", Path.str()};
}

Expected<std::string> Toolkit::find(ArrayRef<StringRef> Places) const {
  const char *Chosen = std::getenv("CUDA_PATH");
  std::string Top = !Root.empty()       ? Root
                    : Chosen && *Chosen ? Chosen
                                        : FERRY_CUDA_ROOT;
  for (StringRef Place : Places)
    if (std::string Path = (Top + "/" + Place).str(); sys::fs::exists(Path))
      return Path;
  return createStringError("cannot find " +
                           sys::path::filename(Places.front()) +
                           " in the CUDA Toolkit at '" + Top +
                           "'; install it, or choose another toolkit");
}
