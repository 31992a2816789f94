//===- Editor.cpp - Edit a cell at a terminal -----------------------------===//

#include "tools/ferry-repl/Editor.h"

#include "tools/ferry-repl/Characters.h"
#include "llvm/ADT/StringExtras.h"

using namespace ferry::prompt;
using namespace llvm;

/// The keys that have one byte, named by the letter that is pressed with Ctrl.
static std::string ctrl(char Letter) { return {char(Letter - 'A' + 1)}; }

static bool isInName(char Byte) {
  return isAlnum(Byte) || Byte == '_' || !isASCII(Byte);
}

size_t Editor::left() const { return Cursor - lastCharacter(before()).size(); }
size_t Editor::right() const { return Cursor + firstCharacter(after()).size(); }

size_t Editor::wordStart() const {
  size_t Offset = Cursor;
  for (bool Skipped : {false, true})
    while (Offset && isInName(Text[Offset - 1]) == Skipped)
      --Offset;
  return Offset;
}

size_t Editor::wordEnd() const {
  return Text.size() - after().drop_until(isInName).drop_while(isInName).size();
}

size_t Editor::lineStart() const { return before().rfind('\n') + 1; }
size_t Editor::lineEnd() const {
  return std::min(Text.find('\n', Cursor), Text.size());
}

void Editor::insert(StringRef More) {
  Text.insert(Cursor, More);
  Cursor += More.size();
}

std::string Editor::eraseTo(size_t Offset) {
  size_t Length = std::max(Cursor, Offset) - std::min(Cursor, Offset);
  Cursor = std::min(Cursor, Offset);
  std::string Erased = Text.substr(Cursor, Length);
  Text.erase(Cursor, Length);
  return Erased;
}

/// Moves to the line that holds \p Offset, and keeps the column if it can.
void Editor::moveToLine(size_t Offset) {
  auto Step = [&] {
    StringRef Character = firstCharacter(after());
    Cursor += Character.size();
    return std::max(1u, columnsOf(Character));
  };
  int Columns = 0;
  for (size_t Old = std::exchange(Cursor, lineStart()); Cursor < Old;)
    Columns += Step();
  Cursor = Offset;
  for (Cursor = lineStart(); Columns > 0 && Cursor < lineEnd();)
    Columns -= Step();
}

/// Does nothing if \p Index is beyond either end of the history.
void Editor::recall(size_t Index) {
  if (Index >= Drafts.size())
    return;
  Drafts[Current] = Text;
  Text = Drafts[Current = Index];
  Cursor = Text.size();
}

/// Recalls the latest cell that holds what is typed, and an older one for each
/// further Ctrl-R. \returns the key that ends the search.
Key Editor::search() {
  for (std::string Wanted;;) {
    Display.show("search '" + Wanted + "'> ", Text, Cursor);
    Key Pressed = Keys.read();
    size_t End = Drafts.size() - 1;
    if (Pressed.Kind == Key::Text)
      Wanted += Pressed.Bytes;
    else if (Pressed.Bytes == "\177" || Pressed.Bytes == ctrl('H'))
      Wanted.resize(Wanted.size() - lastCharacter(Wanted).size());
    else if (Pressed.Bytes == ctrl('R'))
      End = Current;
    else
      return Pressed;
    while (End && !StringRef(Drafts[End - 1]).contains(Wanted))
      --End;
    if (End)
      recall(End - 1);
  }
}

void Editor::completeOrIndent() {
  StringRef Before = before();
  if (Before.empty() || !(isInName(Before.back()) || Before.ends_with(".") ||
                          Before.ends_with("->") || Before.ends_with("::")))
    return insert("  ");
  size_t Length = 0;
  std::vector<std::string> Names = Session.complete(Before, Length);
  if (Names.empty())
    return;
  StringRef Common = Names[0];
  for (StringRef Name : Names)
    while (!Name.starts_with(Common))
      Common = Common.drop_back(lastCharacter(Common).size());
  if (Common.size() > Length) {
    insert(Common.substr(Length));
  } else if (Names.size() > 1) {
    Display.leave(Text);
    Screen::list(Names);
  }
}

void Editor::edit(StringRef Control) {
  auto Is = [&](const auto &...Names) { return ((Control == Names) || ...); };
  enum EffectType { Move, Erase, Kill };
  static const struct {
    std::vector<std::string> Keys;
    EffectType Effect;
    size_t (Editor::*Target)() const;
  } Movements[] = {
      {{ctrl('B'), "\033[D"}, Move, &Editor::left},
      {{ctrl('F'), "\033[C"}, Move, &Editor::right},
      {{"\033b", "\033[1;5D", "\033[1;3D"}, Move, &Editor::wordStart},
      {{"\033f", "\033[1;5C", "\033[1;3C"}, Move, &Editor::wordEnd},
      {{ctrl('A'), "\033[H", "\033[1~", "\033[7~"}, Move, &Editor::lineStart},
      {{ctrl('E'), "\033[F", "\033[4~", "\033[8~"}, Move, &Editor::lineEnd},
      {{ctrl('H'), "\177"}, Erase, &Editor::left},
      {{ctrl('D'), "\033[3~"}, Erase, &Editor::right},
      {{ctrl('W'), "\033\177"}, Kill, &Editor::wordStart},
      {{"\033d"}, Kill, &Editor::wordEnd},
      {{ctrl('U')}, Kill, &Editor::lineStart},
      {{ctrl('K')}, Kill, &Editor::lineEnd}};
  for (const auto &[Names, Effect, Target] : Movements) {
    if (!is_contained(Names, Control))
      continue;
    size_t Offset = (this->*Target)();
    if (Effect == Move)
      Cursor = Offset;
    else if (std::string Erased = eraseTo(Offset);
             Effect == Kill && !Erased.empty())
      Cut = Erased;
    return;
  }

  constexpr StringRef Up = "\033[A", Down = "\033[B", PageUp = "\033[5~",
                      PageDown = "\033[6~", AltEnter = "\033\r";
  if (Is(Up) && lineStart() > 0)
    moveToLine(lineStart() - 1);
  else if (Is(Down) && lineEnd() < Text.size())
    moveToLine(lineEnd() + 1);
  else if (Is(Up, PageUp, ctrl('P')))
    recall(Current - 1);
  else if (Is(Down, PageDown, ctrl('N')))
    recall(Current + 1);
  else if (Is("\r", AltEnter))
    insert("\n");
  else if (Is("\t"))
    completeOrIndent();
  else if (Is(ctrl('Y')))
    insert(Cut);
  else if (Is(ctrl('L')))
    Display.clear();
}

std::optional<std::string>
Editor::read(function_ref<bool(StringRef)> IsComplete) {
  RawMode Terminal;
  Text.clear();
  Cursor = 0;
  Drafts = Earlier.cells();
  Current = Drafts.size();
  Drafts.emplace_back();
  for (;;) {
    if (!Keys.hasMore())
      Display.show(FirstPrompt, Text, Cursor);
    Key Pressed = Keys.read();
    if (Pressed.Kind == Key::Control && Pressed.Bytes == ctrl('R'))
      Pressed = search();
    if (Pressed.Kind == Key::Text) {
      insert(Pressed.Bytes);
    } else if (Pressed.Kind == Key::End ||
               (Pressed.Bytes == ctrl('D') && lineStart() == Text.size())) {
      Display.leave(Text);
      return std::nullopt;
    } else if (Pressed.Bytes == ctrl('C')) {
      Display.leave(Text + "^C");
      return "";
    } else if (Pressed.Bytes == ctrl('Z')) {
      Display.leave(Text);
      Terminal.suspend();
    } else if (Pressed.Bytes == "\r" && IsComplete(Text)) {
      Display.leave(Text);
      return Text;
    } else {
      edit(Pressed.Bytes);
    }
  }
}
