//===- Keyboard.cpp - Read keys and pasted text ---------------------------===//

#include "tools/ferry-repl/Keyboard.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <iostream>
#include <poll.h>
#include <unistd.h>

using namespace ferry::prompt;
using llvm::StringRef;
using llvm::sys::RetryAfterSignal;

constexpr StringRef PasteStart = "\033[200~", PasteEnd = "\033[201~";

RawMode::RawMode() {
  tcgetattr(STDIN_FILENO, &Found);
  enter();
}

void RawMode::enter() const {
  termios Raw = Found;
  Raw.c_iflag &= ~(ICRNL | INLCR | IGNCR | ISTRIP);
  Raw.c_lflag &= ~(ICANON | ECHO | IEXTEN | ISIG);
  Raw.c_cc[VMIN] = 1;
  Raw.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &Raw);
  std::cout << "\033[?2004h" << std::flush;
}

void RawMode::leave() const {
  std::cout << "\033[?2004l" << std::flush;
  tcsetattr(STDIN_FILENO, TCSANOW, &Found);
}

void RawMode::suspend() const {
  leave();
  kill(0, SIGTSTP);
  enter();
}

static bool isPrinting(char Byte) {
  return static_cast<unsigned char>(Byte) >= ' ' && Byte != '\177';
}

static bool isText(char Byte) {
  return isPrinting(Byte) || StringRef("\t\r\n").contains(Byte);
}

/// Waits for more input, for ever if \p Milliseconds is negative.
bool Keyboard::fill(int Milliseconds) {
  pollfd Input = {STDIN_FILENO, POLLIN, 0};
  if (RetryAfterSignal(-1, poll, &Input, 1, Milliseconds) <= 0)
    return false;
  char Bytes[4096];
  ssize_t Count =
      RetryAfterSignal(-1, ::read, STDIN_FILENO, &Bytes[0], sizeof Bytes);
  if (Count <= 0)
    return false;
  Pending.append(Bytes, Count);
  InBurst = Count > 1;
  return true;
}

std::optional<char> Keyboard::take() {
  if (Pending.empty() && !fill(-1))
    return std::nullopt;
  char Byte = Pending[0];
  Pending.erase(0, 1);
  return Byte;
}

bool Keyboard::textFollows() {
  // A long paste arrives in pieces, with pauses between them.
  constexpr int AfterKey = 5, AfterBurst = 50;
  return (!Pending.empty() || fill(InBurst ? AfterBurst : AfterKey)) &&
         isText(Pending[0]);
}

Key Keyboard::read() {
  if (Pending.empty() && !fill(-1))
    return {Key::End, ""};
  if (size_t Length = StringRef(Pending).take_while(isPrinting).size()) {
    Key Run = {Key::Text, Pending.substr(0, Length)};
    Pending.erase(0, Length);
    return Run;
  }
  char Byte = *take();
  if (Byte == '\033')
    return readEscape();
  bool Pasted = isText(Byte) && textFollows();
  if (Byte == '\r' && Pasted && Pending[0] == '\n') {
    take();
    Pasted = textFollows();
  }
  if (Byte == '\r' || Byte == '\n')
    Byte = Pasted ? '\n' : '\r';
  return {Pasted ? Key::Text : Key::Control, {Byte}};
}

/// Reads what follows an Escape: a key that was pressed with Alt, or a sequence
/// of parameters that ends in a letter or the like.
Key Keyboard::readEscape() {
  std::string Bytes = "\033";
  while (std::optional<char> Byte = take()) {
    Bytes += *Byte;
    if (Bytes.size() == 2 ? *Byte == '[' || *Byte == 'O'
                          : *Byte >= ' ' && *Byte < '@')
      continue;
    if (Bytes == PasteStart)
      return readPaste();
    // Terminals send the arrows with either of these.
    if (Bytes[1] == 'O')
      Bytes[1] = '[';
    return {Key::Control, Bytes};
  }
  return {Key::End, ""};
}

Key Keyboard::readPaste() {
  size_t End;
  while ((End = Pending.find(PasteEnd)) == std::string::npos)
    if (!fill(-1))
      return {Key::End, ""};
  std::string Text;
  for (size_t At = 0; At < End; ++At)
    if (Pending.compare(At, 2, "\r\n") != 0)
      Text += Pending[At] == '\r' ? '\n' : Pending[At];
  Pending.erase(0, End + PasteEnd.size());
  return {Key::Text, Text};
}
