//===- DiagnosticBuffer.cpp - Diagnostics, kept to be shown once ----------===//

#include "clang-plugin/support/DiagnosticBuffer.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallString.h"

using namespace clang;
using namespace ferry;

DiagnosticBuffer::DiagnosticBuffer(DiagnosticOptions &Options)
    : Printer(Stream, Options) {
  Stream.enable_colors(Options.ShowColors);
}

void DiagnosticBuffer::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                        const Diagnostic &Info) {
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  if (Level != DiagnosticsEngine::Note || Entries.empty()) {
    SmallString<0> Key;
    if (Info.hasSourceManager() && Info.getLocation().isValid())
      Key = Info.getSourceManager()
                .getFileLoc(Info.getLocation())
                .printToString(Info.getSourceManager());
    Info.FormatDiagnostic(Key);
    Entries.push_back({Key.str().str(), Text.size()});
  }
  Printer.HandleDiagnostic(Level, Info);
}

void DiagnosticBuffer::printNew(raw_ostream &Out,
                                llvm::StringSet<> &Shown) const {
  // One side may repeat a diagnostic for several instantiations of a template.
  for (auto [Index, Each] : llvm::enumerate(Entries))
    if (!Shown.contains(Each.Key))
      Out << StringRef(Text).slice(Each.Start, Index + 1 < Entries.size()
                                                   ? Entries[Index + 1].Start
                                                   : Text.size());
  for (const Entry &Each : Entries)
    Shown.insert(Each.Key);
}
