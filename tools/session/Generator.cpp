//===- Generator.cpp - IR for some declarations, and what they need -------===//
//
// Each cell gets a code generator of its own, which remembers nothing. It emits
// only the definitions that it is shown, so if the module lacks one that the
// AST has, it is made once more.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Generator.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/FatbinPath.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Sema/Sema.h"
#include "llvm/IR/Module.h"

using namespace clang;
using namespace ferry;

Decl *repl::definitionOf(const Decl &D) {
  const Decl *Found = nullptr;
  if (const auto *F = dyn_cast<FunctionDecl>(&D); F && F->hasBody(F))
    Found = F;
  else if (const auto *Variable = dyn_cast<VarDecl>(&D);
           Variable && !Variable->isLocalVarDecl())
    Found = Variable->getDefinition();
  return Found && !Found->isInvalidDecl() ? const_cast<Decl *>(Found) : nullptr;
}

repl::GeneratedCode repl::generate(
    Frontend &FE, llvm::LLVMContext &Context, DeclSet &ToEmit,
    ArrayRef<ValueDecl *> Kept,
    llvm::function_ref<bool(llvm::StringRef, const clang::Decl &)> Exists,
    llvm::function_ref<void(ArrayRef<Decl *>)> AddDefinitions) {
  CompilerInstance &CI = FE.instance();
  CodeGenOptions &Options = CI.getCodeGenOpts();
  Options.EmitDeclMetadata = true;
  // Clang registers kernels only if it has a fatbin, so it gets a placeholder,
  // which the session replaces later.
  auto Files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  if (!CI.getLangOpts().CUDAIsDevice)
    Files->addFile(fatbinPath(Options) = "/fatbin", 0,
                   llvm::MemoryBuffer::getMemBuffer("none"));
  FunctionDecl *Keeper =
      Kept.empty() ? nullptr : keepAlive(CI.getASTContext(), Kept);

  for (;;) {
    std::unique_ptr<CodeGenerator> Clang = CreateLLVMCodeGen(
        CI.getDiagnostics(), "cell", Files, CI.getHeaderSearchOpts(),
        CI.getPreprocessorOpts(), Options, Context);
    Clang->Initialize(CI.getASTContext());
    for (Decl *D : ToEmit)
      Clang->HandleTopLevelDecl(DeclGroupRef(D));
    if (Keeper)
      Clang->HandleTopLevelDecl(DeclGroupRef(Keeper));
    Clang->HandleTranslationUnit(CI.getASTContext());
    if (CI.getDiagnostics().hasErrorOccurred())
      return {};

    GeneratedCode Made;
    DeclSet Missing;
    for (const llvm::GlobalObject &Global :
         Clang->GetModule()->global_objects()) {
      const Decl *D = Clang->GetDeclForMangledName(Global.getName());
      if (const auto *Variable = dyn_cast_or_null<VarDecl>(D))
        Made.Variables[Global.getName()] = Variable->getCanonicalDecl();
      if (D && !Global.isDeclarationForLinker())
        Made.Defined[Global.getName()] = D;
      else if (Decl *Definition = D && !Exists(Global.getName(), *D)
                                      ? definitionOf(*D)
                                      : nullptr;
               Definition && !ToEmit.contains(Definition))
        Missing.insert(Definition);
    }
    if (Missing.empty()) {
      Made.IR = Clang->ReleaseModule();
      return Made;
    }
    ToEmit.insert_range(Missing);
    AddDefinitions(Missing.getArrayRef());
  }
}
