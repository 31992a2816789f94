//===- Setup.cpp - A session's flags, sorted by their use -----------------===//

#include "tools/session/run/Setup.h"

#include "runtime/format/HostExtent.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace ferry::repl;
using namespace llvm;

Expected<Setup> Setup::from(const session_options &Options) {
  Setup Made;
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&from), &Self);
  SmallString<0> Libraries;
  (void)sys::fs::real_path(sys::path::parent_path(Self.dli_fname), Libraries);
  Made.Libraries = Libraries.str();
  std::string Headers =
      (sys::path::parent_path(Libraries) + "/share/ferry/include").str();

  Made.ClangFlags = {"-std=c++17",
                     "-O2",
                     "-fPIC",
                     "-D__FERRY__",
                     "-Wno-unused-value",
                     "-Wno-unused-result",
                     "-Wno-unused-comparison",
                     "-Wno-unknown-cuda-version"};
  for (StringRef Flag : Options.flags) {
    if (Flag.consume_front("--cuda-path=")) {
      Made.Tools.Root = Flag;
    } else if (Flag.consume_front("--backend=")) {
      if (Flag != "nvvm" && Flag != "nvptx")
        return createStringError("--backend is nvptx or nvvm");
      Made.UsesLibNVVM = Flag == "nvvm";
    } else if (Flag == "--heap") {
      Made.UsesHeap = true;
    } else if (Flag == "--stdpar") {
      // These are the flags of stdpar.cfg.
      Made.UsesHeap = true;
      Made.ClangFlags.insert(Made.ClangFlags.end(),
                             {"-isystem", Headers + "/ferry/stdpar/overrides",
                              "-D_GLIBCXX_USE_TBB_PAR_BACKEND=0",
                              "-fgpu-exclude-wrong-side-overloads"});
    } else {
      (Flag.consume_front("-L")   ? Made.LibraryFolders
       : Flag.consume_front("-l") ? Made.WantedLibraries
                                  : Made.ClangFlags)
          .emplace_back(Flag);
    }
  }
  if (Made.UsesHeap && !ferry_heap_problem)
    return createStringError("--heap needs libferry_heap; link the program "
                             "with it, or call session_options::load_heap()");

  Expected<std::string> Header = Made.Tools.find("include/cuda_runtime.h");
  if (!Header)
    return Header.takeError();
  if (Error Failure = Made.Tools.checkMatchesRuntime())
    return Failure;
  std::string &Root = Made.Tools.Root;
  Root = sys::path::parent_path(sys::path::parent_path(*Header));
  Made.LibraryFolders.insert(Made.LibraryFolders.end(),
                             {Root + "/lib64", Root + "/lib"});
  Made.ClangFlags.insert(Made.ClangFlags.end(),
                         {"--cuda-path=" + Root, "-isystem", Headers,
                          "-isystem", Root + "/include/cccl"});
  return Made;
}
