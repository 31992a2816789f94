//===- Keyboard.h - Read keys and pasted text -------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_REPL_KEYBOARD_H
#define FERRY_TOOLS_FERRY_REPL_KEYBOARD_H

#include <optional>
#include <string>
#include <termios.h>

namespace ferry::prompt {

/// While this lives, the terminal passes each key on at once and unchanged, and
/// marks pasted text if it can.
class RawMode {
public:
  RawMode();
  ~RawMode() { leave(); }
  /// Stops the job as Ctrl-Z would, with the terminal as it was found.
  void suspend() const;

private:
  void enter() const;
  void leave() const;

  termios Found = {};
};

struct Key {
  enum KindType {
    /// Text to insert. It holds tabs and line breaks only if it was pasted.
    Text,
    /// A control character or an escape sequence. Enter is always "\r".
    Control,
    /// The terminal has closed.
    End
  };
  KindType Kind;
  std::string Bytes;
};

/// Decodes standard input. Not every terminal marks pasted text, so a tab or a
/// line break also counts as pasted if more text follows it at once.
class Keyboard {
public:
  Key read();
  /// Whether more input has arrived already.
  bool hasMore() const { return !Pending.empty(); }

private:
  bool fill(int Milliseconds);
  std::optional<char> take();
  bool textFollows();
  Key readEscape();
  Key readPaste();

  std::string Pending;
  /// Whether the last read returned several bytes.
  bool InBurst = false;
};

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_KEYBOARD_H
