//===- Client.cpp - Values, images and input for the front end ------------===//

#include "tools/session/run/Client.h"

#include "tools/session/run/Device.h"
#include "tools/session/run/Image.h"

#include <ext/stdio_sync_filebuf.h>
#include <iostream>
#include <stdio_ext.h>

using namespace ferry;
using namespace ferry::repl;

Client &Client::current() {
  static Client Instance;
  return Instance;
}

void repl::flushOutput() {
  std::cout.flush();
  std::fflush(stdout);
}

/// What the front end has given, and the cell has not read yet.
static std::string Unread;

static ssize_t readInput(void *, char *Bytes, size_t Size) {
  if (Unread.empty() && Client::current().OnInput) {
    flushOutput();
    Unread = Client::current().OnInput();
  }
  Size = Unread.copy(Bytes, Size);
  Unread.erase(0, Size);
  return ssize_t(Size);
}

ClientInput::ClientInput() {
  if (!Client::current().OnInput)
    return;
  // A cell may keep pointers to these.
  static std::FILE *File = fopencookie(nullptr, "r", {readInput, {}, {}, {}});
  static __gnu_cxx::stdio_sync_filebuf<char> Buffer(File);
  // The rest of a line is not meant for the next cell.
  __fpurge(File);
  std::clearerr(File);
  Unread.clear();
  OldFile = std::exchange(stdin, File);
  OldBuffer = std::cin.rdbuf(&Buffer);
}

ClientInput::~ClientInput() {
  if (!OldFile)
    return;
  stdin = OldFile;
  std::cin.rdbuf(OldBuffer);
}

static void showImage(const unsigned char *Pixels, int Width, int Height) {
  constexpr int LongestSide = 16384;
  flushOutput();
  if (!Pixels || std::min(Width, Height) < 1 ||
      std::max(Width, Height) > LongestSide)
    std::fprintf(stderr,
                 "ferry: an image needs pixels, and sides from 1 to %d\n",
                 LongestSide);
  else if (Client::current().OnImage)
    Client::current().OnImage(encodePNG(Pixels, Width, Height));
  else
    std::printf("<image of %d x %d pixels>\n", Width, Height);
}

static void showText(const char *Text, size_t Size) {
  // The value comes after all that the cell prints. The runner reports a
  // kernel's failure when it waits again.
  flushOutput();
  llvm::consumeError(Device::finish());
  flushOutput();
  if (Client::current().OnValue)
    return Client::current().OnValue({Text, Size});
  std::fwrite(Text, 1, Size, stdout);
  std::putchar('\n');
}

/// Without it, std::cin would read from a file descriptor, and OnInput has
/// none.
static bool keepSynchronized(bool Wanted) {
  return Client::current().OnInput || std::ios::sync_with_stdio(Wanted);
}

Interposers repl::clientFunctions() {
  return {{"ferry_show_image", showImage},
          {"ferry_show_text", showText},
          {"_ZNSt8ios_base15sync_with_stdioEb", keepSynchronized}};
}
