//===- DeviceCallGraph.h - What device code may call ------------*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_DEVICECALLGRAPH_H
#define FERRY_PLUGIN_INFERENCE_DEVICECALLGRAPH_H

#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

/// A use of a function: a reference by name, or an implicit call such as a
/// destructor's.
struct FunctionUse {
  clang::FunctionDecl *Function = nullptr;
  /// A DeclRefExpr or a MemberExpr. It is null for an implicit use.
  clang::Expr *Reference = nullptr;

  /// Makes the reference, if there is one, name \p Other.
  void redirect(clang::FunctionDecl &Other);
};

/// Follows uses from some roots to every declaration that CodeGen might need.
/// Finding too many is harmless, because CodeGen emits only those that are
/// called.
class DeviceCallGraph {
public:
  /// Is called for each use before it is followed, and returns whether to
  /// follow it. It may redirect the use, or give the function a body.
  using Hook = llvm::unique_function<bool(FunctionUse &)>;

  explicit DeviceCallGraph(Hook Prepare = nullptr)
      : Prepare(std::move(Prepare)) {}

  /// \p Root is a function or a variable. The hook may call this too.
  void add(clang::Decl &Root);
  void run();
  /// Follows the host function \p F as if device code named it.
  /// \returns the function that stands for it on the device.
  clang::FunctionDecl *addHostFunction(clang::FunctionDecl &F);
  /// Follows the overriders in \p Class of all that is called virtually. That
  /// leaves out its destructor, since a kernel cannot free a host object.
  void addHostClass(const clang::CXXRecordDecl &Class) {
    OnHost.insert(&Class);
  }

  /// The uses in each function definition, in the order of discovery.
  llvm::MapVector<clang::FunctionDecl *, llvm::SmallVector<FunctionUse, 0>>
      Functions;
  /// The reachable variables that have static storage.
  llvm::SetVector<clang::VarDecl *> Variables;
  /// The local variables whose value Clang builds into the code that names
  /// them. They may belong to a function that is not reachable itself.
  llvm::SetVector<clang::VarDecl *> FoldedLocals;
  /// The overriders that a virtual call may reach.
  llvm::SetVector<clang::CXXMethodDecl *> Overriders;
  /// The classes whose virtual table may be read, by a call or for a base.
  llvm::DenseSet<const clang::CXXRecordDecl *> Dispatched;
  /// The types of the functions that are called through a pointer.
  llvm::SetVector<clang::QualType> CalledThroughPointer;
  /// The polymorphic classes that device code constructs.
  llvm::SetVector<const clang::CXXRecordDecl *> Constructed;

private:
  void scan(clang::FunctionDecl &Definition);
  void scan(clang::Stmt &S);
  void addUse(clang::FunctionDecl *F, clang::Expr *Reference = nullptr);
  void addDestructorUse(clang::QualType T);
  void followVirtualCalls(const clang::CXXRecordDecl &Class,
                          bool WithDestructor);
  void noteDispatch(const clang::Stmt &S);

  Hook Prepare;
  llvm::SmallVector<FunctionUse, 0> Current;
  size_t NextFunction = 0, NextVariable = 0;
  llvm::SetVector<const clang::CXXRecordDecl *> OnHost;
  llvm::DenseSet<const clang::Decl *> CalledVirtually;
};

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_DEVICECALLGRAPH_H
