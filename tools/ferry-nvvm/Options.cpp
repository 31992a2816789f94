//===- Options.cpp - The options of libferry_nvvm -------------------------===//

#include "tools/ferry-nvvm/Options.h"

#include "llvm-passes/support/OptionTable.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace ferry::nvvm;
using namespace llvm;

namespace {

template <class Flag> bool setSwitch(Flag &To, StringRef Value) {
  To = Value == "1";
  return Value == "0" || Value == "1";
}

bool setPath(std::string &To, StringRef Value) {
  To = Value.str();
  return !To.empty();
}

bool setOutput(Request &R, StringRef Value) {
  static constexpr StringLiteral Names[] = {
      "ptx", "cubin", "ltoir", "bitcode", "legal-ir", "optimized-ir"};
  const StringLiteral *Known = find(Names, Value);
  if (Known != std::end(Names))
    R.Emit = static_cast<Output>(Known - Names);
  return Known != std::end(Names);
}

constexpr ferry::TableOption<Request> Options[] = {
    {"--arch", "sm_XX",
     "from sm_75 on; by default that of the module, or sm_75",
     [](Request &R, StringRef V) {
       R.For.Architecture = V.str();
       return Regex("^sm_(75|[89][0-9]|1[0-9][0-9])[af]?$").match(V);
     }},
    {"--emit", "ptx|cubin|ltoir|bitcode|legal-ir|optimized-ir",
     "what to write; by default ptx", setOutput},
    {"--ftz", "0|1", "flush float denormals; by default as the IR says",
     [](Request &R, StringRef V) {
       return setSwitch(R.For.FlushDenormals, V);
     }},
    {"--fma", "0|1",
     "fuse multiply and add; by default where the IR says `contract`",
     [](Request &R, StringRef V) { return setSwitch(R.For.Contract, V); }},
    {"--prec-div", "0|1", "round float division correctly; by default 1",
     [](Request &R, StringRef V) { return setSwitch(R.PreciseDivision, V); }},
    {"--prec-sqrt", "0|1", "round float square roots correctly; by default 1",
     [](Request &R, StringRef V) { return setSwitch(R.PreciseRoot, V); }},
    {"-O0", "", "do not optimize",
     [](Request &R, StringRef) {
       R.Optimize = false;
       return true;
     }},
    {"-g", "",
     "keep variables as well as line tables; such code is not optimized",
     [](Request &R, StringRef) {
       R.For.Debug = DebugLevel::Variables;
       return true;
     }},
    {"--cuda-path", "DIR",
     "the CUDA Toolkit; by default $CUDA_PATH, or the one Ferry was built with",
     [](Request &R, StringRef V) { return setPath(R.With.Root, V); }},
    {"--libnvvm", "PATH", "another libnvvm.so, with the libdevice beside it",
     [](Request &R, StringRef V) { return setPath(R.With.LibNVVM, V); }},
    {"--libraries", "COUNT",
     "of the last so many inputs, link only what is needed",
     [](Request &R, StringRef V) { return !V.getAsInteger(10, R.LazyCount); }},
    {"--pass", "OPTION", "give this option to libNVVM",
     [](Request &R, StringRef V) {
       R.Passed.push_back(V.str());
       return !V.empty();
     }},
    {"--time-limit", "SECONDS", "give up after this long; by default 300",
     [](Request &R, StringRef V) {
       return !V.getAsInteger(10, R.For.TimeLimit) && R.For.TimeLimit &&
              R.For.TimeLimit <= 1000000;
     }},
    {"--time", "", "report how long each stage took",
     [](Request &R, StringRef) { return R.Time = true; }},
};

} // namespace

Expected<Request> ferry::nvvm::parseOptions(ArrayRef<const char *> Words) {
  Request Parsed;
  Parsed.For.Debug = DebugLevel::Lines;
  for (StringRef Word : Words)
    if (Error Failure = applyOption(Options, Word, Parsed))
      return Failure;
  return Parsed;
}

std::string ferry::nvvm::describeOptions() {
  std::string Text;
  for (const auto &Each : Options)
    Text += formatv("  {}\n      {}\n", Each.usage(), Each.Help);
  return Text;
}
