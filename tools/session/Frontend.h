//===- Frontend.h - One side's parser, which stays open ---------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_FRONTEND_H
#define FERRY_TOOLS_SESSION_FRONTEND_H

#include "clang-plugin/FerryConsumer.h"
#include "clang-plugin/support/DiagnosticBuffer.h"
#include "tools/session/DeclHistory.h"
#include "tools/session/Statements.h"
#include "clang/Frontend/CompilerInstance.h"

namespace clang {
class Parser;
} // namespace clang

namespace ferry::repl {

/// If \p D is a class, its `static inline` variables, also those of nested
/// classes.
llvm::SmallVector<clang::VarDecl *> inlineMembersOf(const clang::Decl &D);

class Frontend {
public:
  /// \p Flags are the driver's.
  static llvm::Expected<std::unique_ptr<Frontend>>
  create(llvm::ArrayRef<std::string> Flags, llvm::StringRef Cache);
  ~Frontend();

  /// After this, whatever it returns, call commit() or rollBack(). \p Number
  /// differs for each call. With \p Repeated, all of \p Code is one statement
  /// for %timeit.
  bool parse(llvm::StringRef Code, unsigned Number, bool Repeated);
  void commit();
  void rollBack();
  void undo();

  /// The diagnostics since the last call.
  std::unique_ptr<DiagnosticBuffer> takeDiagnostics();

  clang::CompilerInstance &instance() { return *CI; }
  clang::Sema &sema() { return CI->getSema(); }
  FerryConsumer &plugin() { return *FerryConsumer::of(sema()); }
  const DeclHistory &history() const { return *Names; }
  /// The functions and variables that were defined since the last kept cell.
  llvm::ArrayRef<clang::Decl *> fresh() const { return Fresh; }
  /// Whether one of the cell's statements was wrapped in \p D, or is run by it.
  bool isWrapper(const clang::Decl *D) const;

private:
  class Action;
  class Collector;
  class Listener;
  Frontend();
  void parseToEnd(clang::FileID Cell, llvm::StringRef Name, bool Repeated);
  void discardCellState();

  std::unique_ptr<Listener> DiagListener;
  std::unique_ptr<clang::CompilerInstance> CI;
  std::unique_ptr<Action> Running;
  std::unique_ptr<clang::Parser> P;
  std::optional<DeclHistory> Names;
  std::vector<clang::Decl *> Fresh;
  std::vector<WrappedStatement> Wrapped;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_FRONTEND_H
