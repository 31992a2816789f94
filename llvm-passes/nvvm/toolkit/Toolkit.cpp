//===- Toolkit.cpp - Where the parts of a CUDA Toolkit are ----------------===//

#include "llvm-passes/nvvm/toolkit/Toolkit.h"

#include "runtime/format/CudaVersion.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace ferry::nvvm;
using namespace llvm;

Toolkit Toolkit::around(StringRef Path) {
  using sys::path::parent_path;
  return {parent_path(parent_path(parent_path(Path))).str(), "", Path.str()};
}

std::string Toolkit::root() const {
  const char *Chosen = std::getenv("CUDA_PATH");
  return !Root.empty() ? Root : Chosen && *Chosen ? Chosen : FERRY_CUDA_ROOT;
}

static Expected<std::string> findFirst(const std::string &Root,
                                       ArrayRef<std::string> Places) {
  for (const std::string &Place : Places)
    for (const char *Target : {"/", "/targets/x86_64-linux/"})
      if (std::string Path = (Root + Twine(Target) + Place).str();
          sys::fs::exists(Path))
        return Path;
  return createStringError("cannot find " +
                           sys::path::filename(Places.front()) +
                           " in the CUDA Toolkit at '" + Root +
                           "'; install it, or choose another toolkit");
}

Expected<std::string> Toolkit::find(StringRef Place) const {
  return findFirst(root(), Place.str());
}

Expected<std::string> Toolkit::findLibrary(StringRef Name) const {
  std::vector<std::string> Places;
  // The name without a version comes only with a development package. libNVVM
  // has version 4, and the others have that of the toolkit.
  for (const char *Version : {"", ".13", ".12", ".4"})
    for (const char *Folder : {"nvvm/lib64", "lib64", "lib"})
      Places.push_back((Folder + ("/lib" + Name) + ".so" + Version).str());
  return findFirst(root(), Places);
}

Error Toolkit::checkMatchesRuntime() const {
  Expected<std::string> Path = find("include/cuda.h");
  if (!Path)
    return Path.takeError();
  ErrorOr<std::unique_ptr<MemoryBuffer>> Header = MemoryBuffer::getFile(*Path);
  if (!Header)
    return createFileError(*Path, Header.getError());
  StringRef Text =
      (*Header)->getBuffer().split("#define CUDA_VERSION").second.ltrim();
  uint64_t Version = 0;
  if (Text.consumeInteger(10, Version))
    return createStringError("'" + *Path + "' does not define CUDA_VERSION");
  return ferry::nvvm::checkMatchesRuntime(Version, root());
}

Error ferry::nvvm::checkMatchesRuntime(uint64_t Version, StringRef Place) {
  format::CudaVersion Own = {Version}, Runtime = {FERRY_CUDA_VERSION};
  if (Own.mixesWith(Runtime))
    return Error::success();
  return createStringError(
      "cannot mix two CUDA Toolkits: this compiles with CUDA " + Own.str() +
      " at '" + Place + "', but Ferry's runtime was built with CUDA " +
      Runtime.str() + " at '" FERRY_CUDA_ROOT "'\n  to fix this, compile " +
      "with that one, or build Ferry with this one");
}
