//===- Input.cpp - Where a cell ends --------------------------------------===//

#include "tools/session/Input.h"

#include "ferry/session.h"

#include "clang/Lex/Lexer.h"

using namespace clang;
using namespace ferry;

static const LangOptions &language() {
  static const LangOptions Made = [] {
    LangOptions Language;
    Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 =
        Language.LineComment = Language.RawStringLiterals = true;
    return Language;
  }();
  return Made;
}

bool repl::isBlank(std::string_view Given) {
  std::string Text(Given);
  Lexer Words(SourceLocation(), language(), Text.data(), Text.data(),
              Text.data() + Text.size());
  Token First;
  Words.LexFromRawLexer(First);
  return First.is(tok::eof) && session::is_complete(Text);
}

bool session::is_complete(std::string_view Given) {
  std::string Text(Given);
  if (StringRef(Text).ltrim().starts_with("%"))
    return true;
  if (StringRef(Text).rtrim("\r\n").ends_with("\\"))
    return false;
  Lexer Words(SourceLocation(), language(), Text.data(), Text.data(),
              Text.data() + Text.size());
  Words.SetKeepWhitespaceMode(true);

  int Brackets = 0, Conditions = 0;
  bool InDirective = false, AfterHash = false, NeedsBody = false,
       Operand = true, AfterName = false, Nothing = true;
  Token Next;
  for (bool AtEnd = false; !AtEnd;) {
    AtEnd = Words.LexFromRawLexer(Next);
    StringRef Spelled(Words.getBufferLocation() - Next.getLength(),
                      Next.getLength());
    if (Next.isOneOf(tok::unknown, tok::comment, tok::eof)) {
      if (Next.is(tok::unknown) &&
          (Spelled.starts_with("/*") || Spelled.contains("R\"")))
        return false;
      InDirective &= !Spelled.contains('\n') || Spelled.contains('\\') ||
                     Next.is(tok::comment);
      continue;
    }
    if (std::exchange(AfterHash, false))
      Conditions += Spelled.starts_with("if") - (Spelled == "endif");
    if (!InDirective && Next.is(tok::hash))
      InDirective = AfterHash = true;
    if (InDirective)
      continue;
    Brackets += Next.isOneOf(tok::l_paren, tok::l_square, tok::l_brace) -
                Next.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
    if (Brackets < 0)
      return true;
    if (Brackets)
      continue;
    // Two names in a row start a declaration, which no missing `;` ends.
    bool IsName = Next.is(tok::raw_identifier);
    NeedsBody |=
        (IsName && AfterName) ||
        (IsName && llvm::is_contained({"template", "if", "for", "while", "do",
                                       "else", "switch", "try", "__global__",
                                       "__device__", "__host__"},
                                      Spelled));
    AfterName = IsName && !llvm::is_contained({"new", "delete", "sizeof",
                                               "throw", "and", "or", "not"},
                                              Spelled);
    Operand = IsName || Next.isLiteral() ||
              Next.isOneOf(tok::r_paren, tok::r_square, tok::r_brace, tok::semi,
                           tok::plusplus, tok::minusminus, tok::greater);
    if (Next.isOneOf(tok::semi, tok::r_brace))
      NeedsBody = false;
    Nothing = false;
  }
  return Brackets == 0 && Conditions <= 0 &&
         (Nothing || (Operand && !NeedsBody));
}
