//===- Editor.h - Edit a cell at a terminal ---------------------*- C++ -*-===//
//
// llvm::LineEditor edits one line, cannot tell a pasted tab from a typed one,
// and does nothing in an LLVM that was built without libedit. This editor holds
// all the lines of a cell, and has Emacs's keys, as most shells do.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_FERRY_REPL_EDITOR_H
#define FERRY_TOOLS_FERRY_REPL_EDITOR_H

#include "ferry/session.h"

#include "tools/ferry-repl/History.h"
#include "tools/ferry-repl/Keyboard.h"
#include "tools/ferry-repl/Screen.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace ferry::prompt {

class Editor {
public:
  Editor(session &Session, const History &Earlier)
      : Session(Session), Earlier(Earlier) {}

  /// Edits a text until Enter is pressed and \p IsComplete accepts it.
  /// \returns an empty text after Ctrl-C, and nothing after Ctrl-D.
  std::optional<std::string>
  read(llvm::function_ref<bool(llvm::StringRef)> IsComplete);

private:
  llvm::StringRef before() const {
    return llvm::StringRef(Text).take_front(Cursor);
  }
  llvm::StringRef after() const { return llvm::StringRef(Text).substr(Cursor); }

  /// Each of these is the offset that a movement of the cursor would reach.
  size_t left() const;
  size_t right() const;
  size_t wordStart() const;
  size_t wordEnd() const;
  size_t lineStart() const;
  size_t lineEnd() const;

  void edit(llvm::StringRef Control);
  void insert(llvm::StringRef More);
  std::string eraseTo(size_t Offset);
  void moveToLine(size_t Offset);
  void recall(size_t Index);
  Key search();
  void completeOrIndent();

  session &Session;
  const History &Earlier;
  Keyboard Keys;
  Screen Display;

  std::string Text;
  size_t Cursor = 0;
  /// What Ctrl-Y inserts.
  std::string Cut;
  /// The history with the changes made to it since the prompt appeared, and
  /// then the new cell. Text stands in for the one at the index Current.
  std::vector<std::string> Drafts;
  size_t Current = 0;
};

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_EDITOR_H
