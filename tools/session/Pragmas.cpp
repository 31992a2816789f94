//===- Pragmas.cpp - Paths and libraries that a cell adds -----------------===//
//
// Assumption: HeaderSearch has the private member LookupFileCache.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Pragmas.h"

#include "clang-plugin/support/Diagnostics.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/LiteralSupport.h"
#include "clang/Lex/Pragma.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

llvm::Expected<std::string> repl::findFolder(StringRef Folder) {
  SmallString<0> Path;
  if (llvm::sys::fs::real_path(Folder, Path, /*expand_tilde=*/true) ||
      !llvm::sys::fs::is_directory(Path))
    return llvm::createStringError("there is no folder '" + Folder + "'");
  return Path.str().str();
}

void repl::addIncludeFolder(Preprocessor &PP, StringRef Folder) {
  HeaderSearch &Search = PP.getHeaderSearchInfo();
  OptionalDirectoryEntryRef Entry =
      PP.getFileManager().getOptionalDirectoryRef(Folder);
  if (!Entry ||
      llvm::any_of(Search.search_dir_range(), [&](const DirectoryLookup &Each) {
        return Each.getDir() == &Entry->getDirEntry();
      }))
    return;
  Search.AddSearchPath({*Entry, SrcMgr::C_User, /*isFramework=*/false},
                       /*isAngled=*/true);
  // It remembers at which index of the path each search has ended.
  Search.LookupFileCache.clear();
}

/// Cling replaces `$NAME` and `${NAME}` in a pragma's paths.
static std::string expandVariables(StringRef Text) {
  std::string Expanded;
  for (size_t At; (At = Text.find('$')) != StringRef::npos;) {
    Expanded += Text.take_front(At);
    Text = Text.drop_front(At + 1);
    bool InBraces = Text.consume_front("{");
    StringRef Name =
        Text.take_while([](char C) { return isAsciiIdentifierContinue(C); });
    Text = Text.substr(Name.size() + InBraces);
    const char *Value = std::getenv(Name.str().c_str());
    Expanded += Value ? Value : "$" + Name.str();
  }
  return Expanded += Text;
}

static bool isSource(StringRef Path) {
  return llvm::is_contained({".h", ".hh", ".hpp", ".hxx", ".cuh", ".c", ".C",
                             ".cc", ".cpp", ".cxx", ".cu"},
                            llvm::sys::path::extension(Path));
}

static llvm::Error obey(Preprocessor &PP, Program *Linked, StringRef Name,
                        StringRef Argument) {
  if (Name == "load" && isSource(Argument))
    return llvm::createStringError("'load' is for libraries; read '" +
                                   Argument + "' with #include");
  if (Name == "load")
    return Linked ? Linked->loadLibrary(Argument) : llvm::Error::success();
  llvm::Expected<std::string> Folder = findFolder(Argument);
  if (!Folder)
    return Folder.takeError();
  if (Name == "add_include_path")
    addIncludeFolder(PP, *Folder);
  else if (Linked)
    Linked->addLibraryFolder(*Folder);
  return llvm::Error::success();
}

namespace {
class ClingPragma : public PragmaHandler {
public:
  ClingPragma(StringRef Name, Program *Linked)
      : PragmaHandler(Name), Linked(Linked) {}

  /// As in Cling, the parentheses may be left out.
  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &First) override {
    bool Named = false;
    Token Next;
    for (PP.Lex(Next); Next.isOneOf(tok::l_paren, tok::r_paren, tok::comma,
                                    tok::string_literal);
         PP.Lex(Next)) {
      if (Next.isNot(tok::string_literal))
        continue;
      Named = true;
      if (llvm::Error Failure =
              obey(PP, Linked, getName(),
                   expandVariables(StringLiteralParser(Next, PP).GetString())))
        error(PP.getDiagnostics(), Next.getLocation(),
              toString(std::move(Failure)));
    }
    if (!Named || Next.isNot(tok::eod))
      error(PP.getDiagnostics(), First.getLocation(),
            "this pragma takes paths in double quotes");
  }

private:
  Program *Linked;
};
} // namespace

void repl::handleClingPragmas(Preprocessor &PP, Program *Linked) {
  for (StringRef Name : {"add_include_path", "add_library_path", "load"})
    PP.AddPragmaHandler("cling", new ClingPragma(Name, Linked));
}
