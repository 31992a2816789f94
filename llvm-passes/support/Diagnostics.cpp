//===- Diagnostics.cpp - Errors with a call chain and a fix ---------------===//

#include "llvm-passes/support/Diagnostics.h"

#include "llvm-passes/Metadata.h"
#include "llvm-passes/support/PTXNames.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Function.h"

using namespace llvm;

std::string ferry::sourceName(StringRef Symbol) {
  // With -fgpu-rdc, Clang adds this and a hash to a symbol of the file's own.
  std::string Name = fromPTXName(Symbol.split("__intern__").first);
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return demangle(Name);
  char *Text = Demangler.getFunctionName(nullptr, nullptr);
  Name = Text;
  std::free(Text);
  // A session uses ABI tags to tell the redefinitions of a name apart.
  for (size_t Tag; (Tag = Name.find("[abi:cell")) != std::string::npos;)
    Name.erase(Tag, Name.find(']', Tag) + 1 - Tag);
  return Name;
}

DebugLoc ferry::locate(LLVMContext &Context,
                       const format::FileLocation &Place) {
  if (Place.File.empty())
    return {};
  DIFile *File = DIFile::get(Context, Place.File, "");
  auto *Scope = DISubprogram::getDistinct(
      Context, File, "", "", File, Place.Line, nullptr, Place.Line, nullptr, 0,
      0, DINode::FlagZero, DISubprogram::SPFlagZero, nullptr);
  return DILocation::get(Context, Place.Line, Place.Column, Scope);
}

void ferry::report(DiagnosticSeverity Severity, const CallChain &Chain,
                   const Twine &Problem, const Twine &Fix) {
  assert(!Chain.empty() && all_of(Chain, [](const CodePoint &S) {
    return S.In;
  }) && "LLVM attaches each diagnostic to a function");
  const CodePoint *Primary = &Chain.front();
  for (const CodePoint &S : Chain)
    if (S.At && S.At.getLine() && !S.In->hasMetadata(SystemFunctionTag))
      Primary = &S;

  std::string Message;
  raw_string_ostream Out(Message);
  Out << "ferry: " << Problem;
  if (Chain.size() > 1) {
    for (const CodePoint &S : reverse(Chain)) {
      Out << (&S == &Chain.back() ? "\n  in '" : "\n  called from '")
          << sourceName(S.In->getName()) << "'";
      if (S.At)
        Out << " at " << S.At->getFilename() << ':' << S.At.getLine();
    }
  }
  Out << "\n  to fix this, " << Fix;
  Primary->In->getContext().diagnose(
      DiagnosticInfoUnsupported(*Primary->In, Message, Primary->At, Severity));
}

bool ferry::DiagnosticWriter::handleDiagnostics(const DiagnosticInfo &Info) {
  if (Info.getSeverity() > DS_Warning)
    return true;
  std::string Place, Message;
  raw_string_ostream Out(Message);
  if (const auto *Located = dyn_cast<DiagnosticInfoUnsupported>(&Info)) {
    if (Located->isLocationAvailable())
      Place = Located->getLocationStr() + ": ";
    Out << Located->getMessage();
  } else {
    DiagnosticPrinterRawOStream Printer(Out);
    Info.print(Printer);
  }
  StringRef Text = Message;
  Text.consume_front("ferry: ");
  Log += (Place + (Info.getSeverity() == DS_Error ? "error: " : "warning: ") +
          Text.rtrim() + "\n")
             .str();
  return true;
}
