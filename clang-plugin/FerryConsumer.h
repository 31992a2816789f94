//===- FerryConsumer.h - Ferry's part in compiling one side -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_FERRYCONSUMER_H
#define FERRY_PLUGIN_FERRYCONSUMER_H

#include "clang-plugin/FinalizeTranslationUnit.h"
#include "clang-plugin/codegen/HiddenCUDAAttrs.h"
#include "clang-plugin/overlays/ConstexprOverlays.h"
#include "clang-plugin/preamble/PreambleCache.h"
#include "clang-plugin/sema/DeletedFunctions.h"
#include "clang-plugin/sema/FunctionBodyTracker.h"
#include "clang-plugin/support/Options.h"
#include "clang/Sema/SemaConsumer.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace ferry {

/// Sees each declaration just before code generation does, and a
/// PostCodeGenConsumer sees it just after. docs/internals/clang-hooks.md gives
/// the order of events.
class FerryConsumer : public clang::SemaConsumer {
public:
  static std::unique_ptr<clang::ASTConsumer> create(clang::CompilerInstance &CI,
                                                    const Options &Opts);
  /// A session generates code and runs the passes by itself, for each cell.
  static std::unique_ptr<clang::ASTConsumer>
  surroundForSession(clang::CompilerInstance &CI,
                     std::unique_ptr<clang::ASTConsumer> Main);
  static std::unique_ptr<clang::ASTConsumer> createPostCodeGenConsumer();
  static PreambleHooks preambleHooks(bool InSession);
  /// Returns the consumer of \p S, or null if \p S is not compiling CUDA.
  static FerryConsumer *of(clang::Sema &S);

  ~FerryConsumer() override;

  void addOverlay(clang::FunctionDecl &Overlay, clang::Expr &Original,
                  OverlayNote::Claim Mode);
  /// Queues \p D for checkSpecialized().
  void checkSpecializedLater(const clang::ValueDecl &D) {
    UncheckedSpecialized.push_back(&D);
  }
  /// Queues the [[ferry::writeback]] at \p At for findWriteBackProblem().
  void checkWriteBackLater(const clang::Decl &D, clang::SourceLocation At) {
    UncheckedWriteBacks.emplace_back(&D, At);
  }
  /// For a session: runs \p Generate with Ferry's temporary changes to the AST
  /// undone.
  void runCodeGen(llvm::function_ref<void(OverlayTable &)> Generate);

private:
  class PostCodeGenConsumer;
  class OverlayPrescan;
  class PreludeEnd;

  /// A consumer has only one listener, so the tracker also gets this event.
  class Listener : public FunctionBodyTracker {
    void AddedVisibleDecl(const clang::DeclContext *In,
                          const clang::Decl *D) override {
      Deleted.added(*In, *D);
    }
    DeletedFunctions Deleted;
  };

  FerryConsumer(clang::CompilerInstance &CI, const Options &Opts);

  void InitializeSema(clang::Sema &TheSema) override;
  clang::ASTMutationListener *GetASTMutationListener() override {
    return &Bodies;
  }
  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override;
  void HandleInterestingDecl(clang::DeclGroupRef Group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl *F) override;
  void HandleTagDeclDefinition(clang::TagDecl *Class) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *V) override;
  void HandleVTable(clang::CXXRecordDecl *Class) override;
  void HandleTranslationUnit(clang::ASTContext &) override;

  void installHooks();
  void beforeCodeGen();
  void afterCodeGen();
  void inspect(clang::Decl &D);
  void resolveOverlays();
  void checkAttributes();

  clang::CompilerInstance &CI;
  const bool OnDevice;
  clang::Sema *S = nullptr;
  Listener Bodies;
  std::optional<OverlayTable> Overlays;
  std::optional<ConstexprOverlays> Constexprs;
  std::optional<TypeDescriber> Types;
  Findings Found;
  llvm::SmallVector<std::pair<const clang::Decl *, clang::SourceLocation>>
      UncheckedWriteBacks;
  llvm::SmallVector<const clang::ValueDecl *> UncheckedSpecialized;

  /// The kernels and, on the device side, whatever else Clang emits even if it
  /// is unused.
  llvm::SetVector<clang::Decl *> Roots;
  /// An overlay can change code that came before it, so once a file may
  /// define one, the roots are not emitted until the end of the file.
  bool DelayCodeGen = false;
  llvm::SetVector<clang::FunctionDecl *> Delayed;
  AlreadyGenerated Generated;
  HiddenCUDAAttrs Hidden;
  /// How many roots there were when the virtual calls were last looked at.
  size_t RootsForVTables = 0;

  unsigned CodeGenDepth = 0;
  bool AtEndOfTU = false;
};

} // namespace ferry

#endif // FERRY_PLUGIN_FERRYCONSUMER_H
