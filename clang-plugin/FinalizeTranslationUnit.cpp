//===- FinalizeTranslationUnit.cpp - What is done once all is parsed ------===//

#include "clang-plugin/FinalizeTranslationUnit.h"

#include "clang-plugin/annotate/HostVariables.h"
#include "clang-plugin/inference/HostDeviceInference.h"
#include "clang-plugin/overlays/OverlayFolding.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang/Basic/CodeGenOptions.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

PendingDecls ferry::finalizeDevice(Sema &S, const CodeGenOptions &CodeGen,
                                   ArrayRef<Decl *> Roots,
                                   OverlayTable &Overlays,
                                   const AlreadyGenerated &Done,
                                   TypeDescriber &Types, Findings &Found) {
  HostDeviceInference Infer(S);
  DeviceCallGraph Graph([&](FunctionUse &M) {
    const auto *Method = dyn_cast<CXXMethodDecl>(M.Function);
    if (Method && Method->isVirtual() && !Method->isPureVirtual() &&
        !isDeviceCode(*Method) && !M.Reference &&
        !isa<CXXDestructorDecl>(Method) &&
        Done.VTables.contains(Method->getParent()->getCanonicalDecl()))
      error(S.Diags, Method->getLocation(),
            "a kernel template may call " + quoted(*Method) +
                ", but its class's virtual table was complete before that was "
                "known; declare the function __host__ __device__");
    // prepare() may redirect the use to a __device__ overload, which then takes
    // the overlay of the host function.
    std::optional<OverlayUse> Use = Overlays.find(*M.Function);
    bool Follow = Infer.prepare(M);
    if (Use || (Use = Overlays.find(*M.Function)))
      for (; Use; Use = Overlays.find(*Use->Overlay))
        Graph.add(*Use->Overlay);
    return Follow;
  });
  for (Decl *Root : Roots)
    Graph.add(*Root);
  for (const OverlayUse &Use : Overlays.uses())
    Graph.add(*Use.Overlay);
  Graph.run();

  if (!Overlays.empty()) {
    Infer.DeclsToEmit.insert_range(applyOverlays(
        S, Overlays, Graph, Done.Functions,
        CodeGen.OptimizationRemark.patternMatches("ferry-overlays") ||
            CodeGen.OptimizationRemarkMissed.patternMatches("ferry-overlays")));
  }
  for (auto &[F, Uses] : Graph.Functions)
    Infer.noteCalls(*F);
  for (auto &[F, Uses] : Graph.Functions)
    if (!Done.Functions.contains(F))
      Infer.markUnsupported(*F);

  // Looking for a container's traits instantiates them, which is best not left
  // until code generation is over.
  for (VarDecl *Variable : Graph.Variables)
    if (!Variable->isConstexpr() && !Variable->hasAttr<CUDADeviceAttr>())
      Types.describe(Variable->getType());

  Found.Inferred = std::move(Infer.Inferred);
  Found.Overlays = Overlays.uses();
  PendingDecls Result = {std::move(Infer.DeclsToEmit), {}, {}};
  llvm::append_range(Result.Reached, llvm::make_first_range(Graph.Functions));
  llvm::append_range(Result.Reached, Graph.Variables);
  for (const OverlayUse &Use : Found.Overlays)
    Result.Needed.push_back(Use.Overlay);
  return Result;
}

PendingDecls ferry::finalizeHost(Sema &S, TypeDescriber &Types,
                                 Findings &Found) {
  std::vector<format::Variable> Wanted;
  for (const ManifestNote &Note : Found.Notes.Manifests) {
    format::Manifest Manifest;
    // The pass reports a manifest that cannot be read.
    if (std::string Error; format::decode(Note.Bytes, Manifest, Error))
      llvm::append_range(Wanted, Manifest.Variables);
  }
  Found.Variables = findVariables(S, Wanted);
  SmallVector<ValueDecl *> Needed;
  for (VarDecl *Variable : Found.Variables) {
    Types.describe(Variable->getType());
    Needed.push_back(Variable);
  }
  for (auto [Type, Class] : Types.customContainers()) {
    if (FunctionDecl *Contents = Types.contentsFunction(Class)) {
      Found.ContentsFunctions[Type] = Contents;
      Needed.push_back(Contents);
    }
  }
  return {{}, {}, std::move(Needed)};
}
