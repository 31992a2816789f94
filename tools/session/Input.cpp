//===- Input.cpp - Where a cell and its parts end -------------------------===//

#include "tools/session/Input.h"

#include "tools/session/Session.h"
#include "clang/Lex/Lexer.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

static const LangOptions &language() {
  static const LangOptions Made = [] {
    LangOptions Language;
    Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 =
        Language.LineComment = Language.RawStringLiterals = true;
    return Language;
  }();
  return Made;
}

static bool isWholeCode(StringRef Given) {
  std::string Text = Given.str();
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

bool repl::isBlank(StringRef Given) {
  std::string Text = Given.str();
  Lexer Words(SourceLocation(), language(), Text.data(), Text.data(),
              Text.data() + Text.size());
  Token First;
  Words.LexFromRawLexer(First);
  return First.is(tok::eof) && isWholeCode(Text);
}

/// As in IPython, `%%time` and `%%timeit` take the rest of the cell.
static bool takesRest(const Part &Command) {
  return Command.Command == "%time" || Command.Command == "%timeit";
}

/// Leaves out the options of `%timeit`, which would look like a declaration.
static bool isWhole(const Part &Code) {
  StringRef Text = Code.Text;
  while (Code.Command.ends_with("timeit") &&
         (Text.consume_front("-n") || Text.consume_front("-r")))
    Text = Text.ltrim(" \t0123456789");
  return isWholeCode(Text);
}

bool Part::isTimed() const {
  return takesRest(*this) || Command == "timeit" ||
         (Command == "time" && !isBlank(Text));
}

std::vector<Part> repl::splitCell(StringRef Cell) {
  Cell.consume_front("\xef\xbb\xbf");
  std::vector<Part> Parts;
  for (unsigned Number = 1; !Cell.empty(); ++Number) {
    StringRef Line = Cell.take_front(Cell.split('\n').first.size() + 1);
    Cell = Cell.drop_front(Line.size());
    Part *Last =
        !Parts.empty() && Parts.back().hasCode() ? &Parts.back() : nullptr;
    StringRef Rest = Line.ltrim(" \t");
    StringRef Name =
        Rest.consume_front("%") ? Rest.take_until(isWhitespace) : "";
    // After code, a `%` may be the operator.
    bool IsCommand =
        !Name.empty() && (!Last || isBlank(Last->Text) ||
                          (Session::isCommand(Name) && isWhole(*Last)));
    if (IsCommand) {
      Rest = Rest.drop_front(Name.size()).ltrim(" \t");
      Parts.push_back(
          {Name, Rest, Number, unsigned(Line.size() - Rest.size() + 1)});
    } else if (Last &&
               (Last->Command.empty() || takesRest(*Last) || !isWhole(*Last))) {
      Last->Text = {Last->Text.data(), Last->Text.size() + Line.size()};
    } else {
      Parts.push_back({"", Line, Number, 1});
    }
  }
  llvm::erase_if(Parts, [](const Part &Each) {
    return Each.Command.empty() && isBlank(Each.Text);
  });
  return Parts;
}

bool repl::hasCode(StringRef Cell) {
  return llvm::any_of(splitCell(Cell), std::mem_fn(&Part::hasCode));
}

bool session::is_complete(std::string_view Text) {
  std::vector<Part> Parts = splitCell(Text);
  if (Parts.empty() || !Parts.back().hasCode())
    return true;
  const Part &Last = Parts.back();
  return isWhole(Last) &&
         !(takesRest(Last) && isBlank(Last.Text.split('\n').second));
}
