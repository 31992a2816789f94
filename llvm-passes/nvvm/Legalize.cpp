//===- Legalize.cpp - The order of the lowering passes --------------------===//

#include "llvm-passes/nvvm/Legalize.h"

#include "llvm-passes/nvvm/lower/Lowering.h"
#include "llvm-passes/support/NVPTXTarget.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct NamedPass {
  StringLiteral Name;
  void (*Run)(Lowering &);
};

constexpr NamedPass AllPasses[] = {
    {"ferry-nvvm-symbols", lowerSymbols},
    {"ferry-nvvm-signatures", lowerSignatures},
    {"ferry-nvvm-layout", lowerLayout},
    {"ferry-nvvm-inlining", guardInlining},
    {"ferry-nvvm-atomics", lowerAtomics},
    {"ferry-nvvm-constrained", lowerConstrained},
    {"ferry-nvvm-operations", lowerOperations},
    {"ferry-nvvm-floating-point", lowerFloatingPoint},
    {"ferry-nvvm-intrinsics", lowerIntrinsics},
    {"ferry-nvvm-inline-ptx", lowerThroughNVPTX},
    {"ferry-nvvm-bits", lowerBits},
    {"ferry-nvvm-byte-vectors", lowerByteVectors},
    {"ferry-nvvm-check", checkDialect},
    {"ferry-nvvm-debug-info", lowerDebugInfo},
    {"ferry-nvvm-annotations", lowerAnnotations},
};

bool runPasses(Module &M, Settings &For, ArrayRef<NamedPass> Passes) {
  if (M.getTargetTriple().empty() || M.getTargetTriple().isNVPTX())
    M.setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  if (M.getDataLayoutStr().empty())
    M.setDataLayout(DefaultLayout);
  if (M.getTargetTriple().getArch() != Triple::nvptx64) {
    M.getContext().emitError("ferry: libNVVM takes IR for nvptx64-nvidia-cuda, "
                             "but the target triple of '" +
                             M.getModuleIdentifier() + "' is '" +
                             M.getTargetTriple().str() + "'");
    return false;
  }
  if (For.Architecture.empty())
    For.Architecture = architectureOf(M);
  Lowering L = {M, For};
  for (const NamedPass &Pass : Passes)
    if (Pass.Run(L), L.Errors)
      return false;
  return true;
}

struct LoweringPass : PassInfoMixin<LoweringPass> {
  explicit LoweringPass(ArrayRef<NamedPass> Passes) : Passes(Passes) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Settings For;
    runPasses(M, For, Passes);
    return PreservedAnalyses::none();
  }
  ArrayRef<NamedPass> Passes;
};

} // namespace

bool nvvm::legalize(Module &M, Settings &For) {
  return runPasses(M, For, AllPasses);
}

bool nvvm::addPassNamed(StringRef Name, ModulePassManager &Passes) {
  const NamedPass *One =
      find_if(AllPasses, [&](const NamedPass &P) { return P.Name == Name; });
  if (One != std::end(AllPasses))
    Passes.addPass(LoweringPass(*One));
  else if (Name == "ferry-legalize-nvvm")
    Passes.addPass(LoweringPass(AllPasses));
  else
    return false;
  return true;
}
