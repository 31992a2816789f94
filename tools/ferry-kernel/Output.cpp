//===- Output.cpp - Catch what the process prints -------------------------===//

#include "tools/ferry-kernel/Output.h"

#include "tools/ferry-kernel/Interrupts.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

#include <fcntl.h>
#include <iostream>
#include <poll.h>
#include <unistd.h>

using ferry::jupyter::Output;

Output::Output(std::function<void(const std::string &)> Receiver)
    : Receiver(std::move(Receiver)), OldOutput(dup(STDOUT_FILENO)),
      OldError(dup(STDERR_FILENO)) {
  int Ends[2];
  if (pipe(Ends))
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a pipe");
  Pipe = Ends[0];
  fcntl(Pipe, F_SETFL, O_NONBLOCK);
  dup2(Ends[1], STDOUT_FILENO);
  dup2(Ends[1], STDERR_FILENO);
  close(Ends[1]);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  BlockedInterrupts InPump;
  Pump = std::thread(&Output::pump, this);
}

Output::~Output() {
  Ending = true;
  Pump.join();
  dup2(OldOutput, STDOUT_FILENO);
  dup2(OldError, STDERR_FILENO);
  for (int File : {Pipe, OldOutput, OldError})
    close(File);
}

void Output::pump() {
  constexpr int PatienceInMilliseconds = 100;
  for (pollfd Watched = {Pipe, POLLIN, 0}; !Ending;) {
    if (poll(&Watched, 1, PatienceInMilliseconds) <= 0)
      continue;
    // A message for each write would flood the notebook.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::lock_guard Guard(Lock);
    drain(/*ToTheEnd=*/false);
  }
}

/// The length of the character that \p Text breaks off in, or zero.
static size_t brokenTail(const std::string &Text) {
  for (size_t Length = 1; Length <= std::min<size_t>(3, Text.size()); ++Length)
    if (unsigned char Byte = Text[Text.size() - Length]; (Byte & 0xc0) != 0x80)
      return llvm::getNumBytesForUTF8(Byte) > Length ? Length : 0;
  return 0;
}

void Output::drain(bool ToTheEnd) {
  // One read empties a pipe of the default size.
  char Bytes[1 << 16];
  if (ssize_t Count = read(Pipe, Bytes, sizeof Bytes); Count > 0)
    Pending.append(Bytes, Count);
  size_t Length = Pending.size() - (ToTheEnd ? 0 : brokenTail(Pending));
  if (!Receiving || !Length)
    return;
  std::string Text = Pending.substr(0, Length);
  Pending.erase(0, Length);
  Receiver(llvm::json::isUTF8(Text) ? Text : llvm::json::fixUTF8(Text));
}

void Output::interject(const std::function<void()> &Action) {
  std::cout.flush();
  std::fflush(stdout);
  std::lock_guard Guard(Lock);
  drain(/*ToTheEnd=*/true);
  Action();
}

void Output::during(const std::function<void()> &Work) {
  interject([&] { Receiving = true; });
  Work();
  interject([&] { Receiving = false; });
}
