//===- NVPTXTarget.cpp - LLVM's NVPTX back end ----------------------------===//

#include "llvm-passes/support/NVPTXTarget.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

static unsigned numberAfter(StringRef Start, StringRef Text) {
  unsigned Number = 0;
  (void)Text.split(Start).second.consumeInteger(10, Number);
  return Number;
}

unsigned ferry::smVersionOf(StringRef Architecture) {
  return numberAfter("sm_", Architecture);
}

unsigned ferry::ptxVersionIn(StringRef Features) {
  return numberAfter("+ptx", Features);
}

std::string ferry::architectureOf(const Module &M) {
  for (const Function &F : M)
    if (StringRef CPU = F.getFnAttribute("target-cpu").getValueAsString();
        CPU.starts_with("sm_"))
      return CPU.str();
  return "sm_75";
}

Expected<std::unique_ptr<TargetMachine>>
ferry::createNVPTXMachine(StringRef Architecture, unsigned PTXVersion) {
  static const Triple PTX("nvptx64-nvidia-cuda");
  static const Target &NVPTX = []() -> const Target & {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string Unused;
    return *TargetRegistry::lookupTarget(PTX, Unused);
  }();
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      NVPTX.createMCSubtargetInfo(PTX, "", ""));
  if (!Subtarget->isCPUStringValid(Architecture))
    return createStringError("LLVM does not know the architecture '" +
                             Architecture + "'");
  unsigned Newest = 0;
  for (const SubtargetFeatureKV &Feature :
       Subtarget->getAllProcessorFeatures()) {
    StringRef Name = Feature.Key;
    if (unsigned Version = 0; Name.consume_front("ptx") &&
                              !Name.getAsInteger(10, Version) &&
                              Version <= PTXVersion)
      Newest = std::max(Newest, Version);
  }
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(NVPTX.createTargetMachine(
      PTX, Architecture, "+ptx" + std::to_string(Newest), Options,
      std::nullopt));
}
