//===- Options.cpp - The plugin's command line ----------------------------===//

#include "clang-plugin/support/Options.h"

#include "llvm-passes/support/OptionTable.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

using namespace ferry;
using namespace llvm;

namespace {
bool setArchitectures(Options &O, StringRef List) {
  O.InMemory = true;
  O.Architectures.clear();
  if (List.empty())
    return true;
  for (StringRef Each : split(List, ',')) {
    if (!Regex("^sm_[0-9]{2,3}[af]?$").match(Each))
      return false;
    if (!is_contained(O.Architectures, Each))
      O.Architectures.emplace_back(Each);
  }
  return true;
}

constexpr TableOption<Options> Table[] = {
    {"help", "", "list these options",
     [](Options &O, StringRef) { return O.Help = true; }},
    {"annotate-only", "", "emit annotated IR, for opt -passes=ferry to finish",
     [](Options &O, StringRef) { return O.AnnotateOnly = true; }},
    {"embed-bitcode", "",
     "keep the device IR in the program, for the simulator",
     [](Options &O, StringRef) { return O.EmbedBitcode = true; }},
    {"heap", "", "let kernels follow raw pointers into any host memory",
     [](Options &O, StringRef) { return O.UsesHeap = true; }},
    {"backend", "nvptx|nvvm",
     "compile device code with LLVM's back end, or with libNVVM",
     [](Options &O, StringRef V) {
       return (O.UseLibNVVM = V == "nvvm") || V == "nvptx";
     }},
    {"libnvvm", "PATH", "another libnvvm.so than the toolkit's",
     [](Options &O, StringRef V) { return !(O.LibNVVM = V.str()).empty(); }},
    {"check-toolkit", "",
     "refuse a CUDA Toolkit of another major version than the runtime's",
     [](Options &O, StringRef) { return O.CheckToolkit = true; }},
    {"in-memory", "sm_XX[,sm_XX...]",
     "with --cuda-host-only: compile the device side in this process; alone, "
     "for each --offload-arch",
     setArchitectures},
    {"cache", "DIR", "keep precompiled headers there",
     [](Options &O, StringRef V) { return !(O.Cache = V.str()).empty(); }},
    {"cache-size", "MiB", "the most that the cache holds; by default 1024",
     [](Options &O, StringRef V) {
       uint32_t Size = 0;
       return !V.getAsInteger(10, Size) && (O.CacheMebibytes = Size);
     }},
};
} // namespace

Expected<Options> Options::parse(ArrayRef<std::string> Arguments) {
  Options Parsed;
  for (StringRef Argument : Arguments)
    if (Error Failure = applyOption(Table, Argument, Parsed))
      return Failure;
  return Parsed;
}

void Options::printHelp(raw_ostream &Out) {
  Out << "Ferry " FERRY_VERSION ". Each option is -fplugin-arg-ferry-NAME:\n";
  for (const auto &Each : Table)
    Out << "  " << left_justify(Each.usage(), 28) << Each.Help << '\n';
}
