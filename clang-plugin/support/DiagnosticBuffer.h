//===- DiagnosticBuffer.h - Diagnostics, kept to be shown once --*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_DIAGNOSTICBUFFER_H
#define FERRY_PLUGIN_SUPPORT_DIAGNOSTICBUFFER_H

#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/ADT/StringSet.h"

namespace ferry {

/// Keeps each diagnostic, with its notes, as it would be printed.
class DiagnosticBuffer : public clang::DiagnosticConsumer {
public:
  explicit DiagnosticBuffer(clang::DiagnosticOptions &Options);

  void BeginSourceFile(const clang::LangOptions &Language,
                       const clang::Preprocessor *PP) override {
    Printer.BeginSourceFile(Language, PP);
  }
  void EndSourceFile() override { Printer.EndSourceFile(); }
  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override;

  /// Prints those that are not among \p Shown, and adds them there.
  void printNew(llvm::raw_ostream &Out, llvm::StringSet<> &Shown) const;

private:
  struct Entry {
    /// Identifies the diagnostic. It is equal in every compilation that reports
    /// it.
    std::string Key;
    size_t Start;
  };

  std::string Text;
  llvm::raw_string_ostream Stream{Text};
  clang::TextDiagnosticPrinter Printer;
  std::vector<Entry> Entries;
};

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_DIAGNOSTICBUFFER_H
