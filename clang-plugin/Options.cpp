//===- Options.cpp - The plugin's command line ----------------------------===//

#include "clang-plugin/Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

using namespace ferry;
using namespace llvm;

namespace {
struct Option {
  /// Values is empty for an option that takes none.
  StringLiteral Name, Values, Help;
  /// \returns whether the value is one of Values.
  bool (*Set)(Options &, StringRef Value);
};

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

constexpr Option Table[] = {
    {"help", "", "list these options",
     [](Options &O, StringRef) { return O.Help = true; }},
    {"annotate-only", "", "emit annotated IR, for opt -passes=ferry to finish",
     [](Options &O, StringRef) { return O.AnnotateOnly = true; }},
    {"embed-bitcode", "",
     "keep the device IR in the program, for the simulator",
     [](Options &O, StringRef) { return O.EmbedBitcode = true; }},
    {"backend", "nvptx|nvvm",
     "compile device code with LLVM's back end, or with libNVVM",
     [](Options &O, StringRef V) {
       return (O.UseLibNVVM = V == "nvvm") || V == "nvptx";
     }},
    {"libnvvm", "PATH", "another libnvvm.so than the toolkit's",
     [](Options &O, StringRef V) { return !(O.LibNVVM = V.str()).empty(); }},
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

std::string usageOf(const Option &Each) {
  return (Each.Name + (Each.Values.empty() ? "" : "=") + Each.Values).str();
}
} // namespace

Expected<Options> Options::parse(ArrayRef<std::string> Arguments) {
  Options Parsed;
  for (StringRef Argument : Arguments) {
    StringRef Name = Argument.split('=').first;
    const Option *Known =
        find_if(Table, [&](const Option &O) { return O.Name == Name; });
    if (Known == std::end(Table))
      return createStringError(
          "unknown option '" + Argument +
          "'; the options are: " + join(map_range(Table, usageOf), ", "));
    if ((Name != Argument &&
         (Known->Values.empty() || Argument.ends_with("="))) ||
        !Known->Set(Parsed, Argument.split('=').second))
      return createStringError("the option '" + Argument + "' should be " +
                               usageOf(*Known));
  }
  return Parsed;
}

void Options::printHelp(raw_ostream &Out) {
  Out << "Ferry " FERRY_VERSION ". Each option is -fplugin-arg-ferry-NAME:\n";
  for (const Option &Each : Table)
    Out << "  " << left_justify(usageOf(Each), 28) << Each.Help << '\n';
}
