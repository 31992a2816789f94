//===- Options.cpp - The command line of a session's programs -------------===//

#include "ferry/session.h"

#include "runtime/format/HostExtent.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace ferry;
using namespace llvm;

const char *session_options::help() {
  return "  --device=auto|gpu|sim  where kernels run; by default a GPU if "
         "there is one\n"
         "  -I DIR, -D NAME[=TEXT], -U NAME, -std=c++NN, --cuda-path=DIR   as "
         "for Clang\n"
         "  -L DIR, -l NAME        load a shared library\n"
         "  --heap                 let kernels use any host memory, as "
         "heap.cfg does\n"
         "  --stdpar               run the standard's parallel algorithms on "
         "the device too\n"
         "  --backend=nvptx|nvvm   compile kernels with LLVM's back end, or "
         "with libNVVM\n"
         "  --cache=DIR            keep precompiled headers there; by default "
         "~/.cache/ferry\n"
         "  --no-cache             write nothing to disk\n";
}

std::string session_options::parse(std::vector<std::string> &Words) {
  if (SmallString<0> Folder; sys::path::cache_directory(Folder))
    cache = (Folder + "/ferry").str();
  isolated = true;
  std::vector<std::string> Others;
  for (size_t I = 0; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    if (Word.consume_front("--device=")) {
      auto Kind = StringSwitch<std::optional<device_kind>>(Word)
                      .Case("auto", automatic)
                      .Case("gpu", gpu)
                      .Case("sim", simulator)
                      .Default(std::nullopt);
      if (!Kind)
        return "--device is auto, gpu or sim";
      device = *Kind;
    } else if (Word.consume_front("--cache=") || Word == "--no-cache") {
      cache = Words[I] == "--no-cache" ? "" : Word;
    } else if (Word.starts_with("-std=") || Word.starts_with("--cuda-path=") ||
               Word.starts_with("--backend=") || Word == "--heap" ||
               Word == "--stdpar") {
      flags.emplace_back(Word);
    } else if (Word.size() > 1 && Word[0] == '-' &&
               StringRef("IDULl").contains(Word[1])) {
      if (Word.size() == 2 && I + 1 == Words.size())
        return (Word + " needs a value").str();
      flags.push_back(Word.size() == 2 ? Word.str() + Words[++I] : Word.str());
    } else {
      Others.emplace_back(Word);
    }
  }
  Words = std::move(Others);
  return "";
}

void session_options::load_heap(char **Arguments) const {
  // This holds the LD_PRELOAD that the program was started with.
  constexpr const char *Saved = "FERRY_SAVED_PRELOAD";
  if (const char *Original = std::getenv(Saved)) {
    *Original ? setenv("LD_PRELOAD", Original, 1) : unsetenv("LD_PRELOAD");
    unsetenv(Saved);
    return;
  }
  if (ferry_heap_problem ||
      !(is_contained(flags, "--heap") || is_contained(flags, "--stdpar")))
    return;
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&help), &Self);
  const char *Original = std::getenv("LD_PRELOAD");
  setenv(Saved, Original ? Original : "", 1);
  setenv("LD_PRELOAD",
         (sys::path::parent_path(Self.dli_fname) +
          "/libferry_heap.so.1:" + std::getenv(Saved))
             .str()
             .c_str(),
         1);
  execv("/proc/self/exe", Arguments);
}
