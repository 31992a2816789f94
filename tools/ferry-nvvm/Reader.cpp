//===- Reader.cpp - Read IR of any LLVM, or NVVM IR -----------------------===//
//
// NVVM IR looks like LLVM's, but means something else in two ways. Its atomics
// reach only as far as the device, and it lets any multiply be fused with an
// add. This writes both into the IR, so that the lowering needs no such rule.
//
// LLVM reads `llvm.nvvm.atomic.load.add` as a fenced, system-wide atomic, and
// leaves no sign of where that came from. So the name is hidden from it.
//
//===----------------------------------------------------------------------===//

#include "tools/ferry-nvvm/Reader.h"

#include "llvm-passes/nvvm/lower/Settings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace ferry::nvvm;
using namespace llvm;

/// They have one length, so nothing in the input moves.
static constexpr StringLiteral LegacyAtomic = "llvm.nvvm.atomic.load.",
                               Hidden = "kept.nvvm.atomic.load.";

static void hideLegacyAtomics(std::string &Input) {
  const StringRef Bytes = Input;
  auto Hide = [&](size_t At) {
    if (Bytes.substr(At).starts_with(LegacyAtomic))
      copy(Hidden, &Input[At]);
  };
  if (isBitcode(Bytes.bytes_begin(), Bytes.bytes_end())) {
    for (const BitcodeModule &Each :
         expectedToOptional(getBitcodeModuleList({Bytes, ""}))
             .value_or(std::vector<BitcodeModule>()))
      for (const char &Name : Each.getStrtab())
        Hide(&Name - Bytes.data());
    return;
  }
  for (size_t At = 0;
       (At = Bytes.find_first_of("@\";", At)) != StringRef::npos;) {
    if (Bytes[At] == '@')
      Hide(At + 1 + Bytes.substr(At + 1).starts_with("\""));
    else if ((At = Bytes.find(Bytes[At] == ';' ? '\n' : '"', At + 1)) ==
             StringRef::npos)
      return;
    ++At;
  }
}

static Error restoreLegacyAtomics(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    StringRef Name = F.getName();
    if (!Name.consume_front(Hidden))
      continue;
    const bool Adds = Name.starts_with("add.");
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = dyn_cast<CallInst>(U);
      if (!Call || Call->arg_size() != 2 ||
          !Call->getArgOperand(0)->getType()->isPointerTy() ||
          Call->getArgOperand(1)->getType() != Call->getType() ||
          !(Adds ? Call->getType()->isFloatingPointTy()
                 : Call->getType()->isIntegerTy(32) &&
                       (Name.starts_with("inc.") || Name.starts_with("dec."))))
        return createStringError(LegacyAtomic + Name +
                                 " is not used as NVVM IR defines it");
      Call->replaceAllUsesWith(IRBuilder<>(Call).CreateAtomicRMW(
          Adds                       ? AtomicRMWInst::FAdd
          : Name.starts_with("inc.") ? AtomicRMWInst::UIncWrap
                                     : AtomicRMWInst::UDecWrap,
          Call->getArgOperand(0), Call->getArgOperand(1), {},
          AtomicOrdering::Monotonic,
          M.getContext().getOrInsertSyncScopeID("device")));
      Call->eraseFromParent();
    }
    F.eraseFromParent();
  }
  return Error::success();
}

/// Clang's modules get the version from libdevice, but spell their layout
/// otherwise than the specification does.
static bool isNVVMIR(const Module &M) {
  return M.getNamedMetadata("nvvmir.version") &&
         StringRef(M.getDataLayoutStr()).contains("p:64:64:64-i1:8:8-");
}

/// An atomic that asks for an ordering keeps that, and its scope.
static void applyNVVMRules(Module &M) {
  const SyncScope::ID Device = M.getContext().getOrInsertSyncScopeID("device");
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      const auto *Update = dyn_cast<AtomicRMWInst>(&I);
      const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
      if (((Update && Update->getOrdering() == AtomicOrdering::Monotonic) ||
           (Exchange &&
            Exchange->getMergedOrdering() == AtomicOrdering::Monotonic)) &&
          getAtomicSyncScopeID(&I) == SyncScope::System)
        setAtomicSyncScopeID(&I, Device);
      if (isa<BinaryOperator>(I) && isa<FPMathOperator>(I))
        I.setHasAllowContract(true);
    }
  }
}

Expected<std::unique_ptr<Module>>
ferry::nvvm::readModule(StringRef Name, StringRef Bytes, LLVMContext &Context) {
  Bytes.consume_front("\xef\xbb\xbf");
  if (Bytes.trim().empty())
    return createStringError("'" + Name + "' is empty");
  std::string Input = Bytes.str();
  hideLegacyAtomics(Input);
  SMDiagnostic Problem;
  ParserCallbacks Layout([](StringRef, StringRef Given) {
    return Given.empty() ? std::optional<std::string>(DefaultLayout)
                         : std::nullopt;
  });
  std::unique_ptr<Module> M = parseIR({Input, Name}, Problem, Context, Layout);
  if (!M)
    return createStringError(
        Name +
        (Problem.getLineNo() > 0
             ? formatv(":{}:{}", Problem.getLineNo(), Problem.getColumnNo() + 1)
                   .str()
             : "") +
        " is not LLVM IR: " + Problem.getMessage());
  std::string Broken = toString(restoreLegacyAtomics(*M));
  if (raw_string_ostream Out(Broken); !Broken.empty() || verifyModule(*M, &Out))
    return createStringError("'" + Name + "' is malformed: " +
                             StringRef(Broken).take_front(2000).trim());
  if (!M->getTargetTriple().empty() && !M->getTargetTriple().isNVPTX())
    return createStringError(
        "libNVVM takes IR for nvptx64-nvidia-cuda, but the target triple of '" +
        Name + "' is '" + M->getTargetTriple().str() + "'");
  M->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  if (isNVVMIR(*M))
    applyNVVMRules(*M);
  return M;
}
