//===- Client.h - Values, images and input for the front end ----*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_CLIENT_H
#define FERRY_TOOLS_SESSION_RUN_CLIENT_H

#include "tools/session/run/CudaCalls.h"

#include <cstdio>
#include <functional>
#include <iosfwd>
#include <string>

namespace ferry::repl {

/// The front end's callbacks for the cell that runs in this process. Without
/// one, the standard streams are used.
struct Client {
  std::function<void(std::string_view)> OnImage, OnValue;
  std::function<std::string()> OnInput;

  static Client &current();
};

/// While this lives, stdin and std::cin read from Client::OnInput, if it is
/// set.
class ClientInput {
public:
  ClientInput();
  ~ClientInput();
  ClientInput(const ClientInput &) = delete;
  ClientInput &operator=(const ClientInput &) = delete;

private:
  std::FILE *OldFile = nullptr;
  std::streambuf *OldBuffer = nullptr;
};

void flushOutput();

/// The functions of <ferry/cell.h> that show something.
Interposers clientFunctions();

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_CLIENT_H
