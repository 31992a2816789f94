//===- Main.cpp - The program ferry-repl ----------------------------------===//

#include "ferry/session.h"

#include "tools/ferry-repl/Prompt.h"
#include "tools/ferry-repl/Script.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FileSystem.h"

#include <fstream>
#include <iostream>
#include <unistd.h>

using namespace llvm;

static int fail(const Twine &Message) {
  std::cerr << "error: " << Message.str() << '\n';
  return 2;
}

int main(int Count, char **Given) {
  std::vector<std::string> Words(Given + 1, Given + Count);
  ferry::session_options Options;
  std::string Problem = Options.parse(Words);
  if (!Problem.empty())
    return fail(Problem);
  Options.load_heap(Given);
  for (StringRef Word : Words) {
    if (Word == "--help" || Word == "-h") {
      std::cout << "usage: ferry-repl [OPTION...] [FILE]\n\nRuns CUDA C++ as "
                   "it is typed, or from FILE or a pipe.\n\n"
                << ferry::session_options::help();
      return 0;
    }
    if (Word.starts_with("-") || Words.size() > 1)
      return fail("'" + Words.back() + "' is not expected here; see --help");
  }
  bool Typed = Words.empty() && isatty(STDIN_FILENO);
  std::ifstream File;
  if (!Typed) {
    std::string Path = Words.empty() ? "/dev/stdin" : Words[0];
    File.open(Path);
    if (!Words.empty() && (!File || sys::fs::is_directory(Path)))
      return fail("cannot read '" + Path + "'");
  }

  std::unique_ptr<ferry::session> Session =
      ferry::session::create(Options, Problem);
  if (!Session)
    return fail(Problem);
  if (Typed)
    return ferry::prompt::converse(*Session);
  return ferry::prompt::runScript(*Session, File.is_open() ? File : std::cin);
}
