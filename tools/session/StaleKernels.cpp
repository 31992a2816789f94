//===- StaleKernels.cpp - The kernels that a redefinition misses ----------===//

#include "tools/session/StaleKernels.h"

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

std::string repl::noteStaleKernels(const DeclHistory &Names) {
  std::string Notes;
  ArrayRef<NamedDecl *> Replaced = Names.replaced();
  if (Replaced.empty())
    return Notes;
  llvm::MapVector<const NamedDecl *,
                  llvm::SetVector<std::string, std::vector<std::string>,
                                  std::set<std::string>>>
      Users;
  for (FunctionDecl *Kernel : Names.kernels()) {
    auto Uses = [&](const Decl *D) {
      for (; D; D = dyn_cast_or_null<TagDecl>(D->getDeclContext()))
        for (const NamedDecl *Old : Replaced)
          if (D->getLocation() == Old->getLocation())
            Users[Old].insert(quoted(*Kernel));
    };
    DeviceCallGraph Graph;
    Graph.add(*Kernel);
    Graph.run();
    llvm::for_each(Graph.Variables, Uses);
    for (FunctionDecl *F : llvm::make_first_range(Graph.Functions)) {
      Uses(F);
      for (const Decl *Local : F->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Local))
          Uses(Variable->getType()
                   .getNonReferenceType()
                   ->getPointeeOrArrayElementType()
                   ->getAsTagDecl());
    }
  }
  for (const auto &[Old, Kernels] : Users)
    Notes += "note: the old " + quoted(*Old) + " is still used by " +
             (Kernels.size() > 1 ? "the kernels " : "the kernel ") +
             llvm::join(Kernels, ", ") + "\n";
  return Notes;
}
