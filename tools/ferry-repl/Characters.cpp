//===- Characters.cpp - Step over UTF-8 text ------------------------------===//

#include "tools/ferry-repl/Characters.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace ferry;
using llvm::StringRef;
using llvm::sys::unicode::columnWidthUTF8;

static StringRef firstCodePoint(StringRef Text) {
  if (Text.empty())
    return Text;
  return Text.take_front(std::max(
      1u, llvm::getUTF8SequenceSize(Text.bytes_begin(), Text.bytes_end())));
}

StringRef prompt::firstCharacter(StringRef Text) {
  size_t Length = firstCodePoint(Text).size();
  while (Length < Text.size() && Text[0] != '\n') {
    StringRef Next = firstCodePoint(Text.substr(Length));
    if (columnWidthUTF8(Next) != 0)
      break;
    Length += Next.size();
  }
  return Text.take_front(Length);
}

StringRef prompt::lastCharacter(StringRef Text) {
  if (size_t Break = Text.rfind('\n'); Break != StringRef::npos)
    Text = Text.substr(Break);
  StringRef Last;
  for (; !Text.empty(); Text = Text.substr(Last.size()))
    Last = firstCharacter(Text);
  return Last;
}

unsigned prompt::columnsOf(StringRef Character) {
  return std::max(0, columnWidthUTF8(Character));
}
