//===- Origin.cpp - Where the program was when it did something -----------===//

#include "runtime/sim/Origin.h"

#include "runtime/sim/Execution.h"
#include "llvm/DebugInfo/Symbolize/Symbolize.h"

#include <execinfo.h>
#include <link.h>

using namespace ferry::sim;
using namespace llvm;

static std::vector<void *> returnAddresses() {
  constexpr int MostFrames = 24;
  std::vector<void *> Found(MostFrames);
  Found.resize(backtrace(Found.data(), MostFrames));
  return Found;
}

std::shared_ptr<const Origin> Origin::here() {
  return std::make_shared<Origin>(isInKernel() ? Origin{{}, callChain()}
                                               : Origin{returnAddresses(), {}});
}

Origin Origin::ofSignal(void *Instruction) {
  std::vector<void *> Chain = returnAddresses();
  Chain.erase(Chain.begin(), find(Chain, Instruction));
  Chain.resize(std::max<size_t>(Chain.size(), 1));
  Chain.front() = static_cast<char *>(Instruction) + 1;
  return {Chain, {}};
}

static const link_map *objectAt(const void *Address) {
  Dl_info Unused;
  void *Object = nullptr;
  return dladdr1(Address, &Unused, &Object, RTLD_DL_LINKMAP)
             ? static_cast<link_map *>(Object)
             : nullptr;
}

std::string Origin::describe() const {
  symbolize::LLVMSymbolizer Symbolizer;
  const link_map *Simulator = objectAt(reinterpret_cast<void *>(&objectAt));
  std::vector<Frame> Frames;
  for (void *After : OnHost) {
    const link_map *Object = objectAt(After);
    if (Object == Simulator)
      continue;
    if (!Object) {
      Frames.push_back(
          {"code that was compiled at run time, such as a cell", ""});
      break;
    }
    auto Found = expectedToOptional(Symbolizer.symbolizeInlinedCode(
        std::string(*Object->l_name ? Object->l_name : "/proc/self/exe"),
        {reinterpret_cast<uintptr_t>(After) - 1 - Object->l_addr}));
    for (uint32_t I = 0; Found && I < Found->getNumberOfFrames(); ++I) {
      const DILineInfo &Line = Found->getFrame(I);
      // Ferry sends some calls of the API through a hook with this suffix.
      if (Line.FunctionName != DILineInfo::BadString &&
          !StringRef(Line.FunctionName).ends_with(".ferry"))
        Frames.push_back({Line.FunctionName, Line.Line ? Line.FileName : "",
                          Line.Line, Line.Column});
    }
    if (!Frames.empty() && Frames.back().Function == "main")
      break;
  }
  return describeFrames(Frames) + describeSites(OnDevice);
}
