// client [OPTION | FILE | lazy:FILE | verify | threads]...: a compiler that knows
// only libNVVM's API. It prints the status, the log and the result. With
// `threads`, eight threads compile at once, and all must get the same.
#include <nvvm.h>

#include <fstream>
#include <future>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

static std::string compile(const std::vector<std::string> &Words) {
  nvvmProgram Program;
  if (nvvmResult Status = nvvmCreateProgram(&Program))
    return "status " + std::to_string(Status) + "\n";
  std::vector<const char *> Options;
  auto *Perform = nvvmCompileProgram;
  for (const std::string &Word : Words) {
    if (Word[0] == '-') {
      Options.push_back(Word.c_str());
    } else if (Word == "verify") {
      Perform = nvvmVerifyProgram;
    } else if (Word != "threads") {
      const bool IsLazy = Word.rfind("lazy:", 0) == 0;
      const std::string Path = Word.substr(IsLazy ? 5 : 0);
      std::ostringstream Bytes;
      Bytes << std::ifstream(Path).rdbuf();
      (IsLazy ? nvvmLazyAddModuleToProgram : nvvmAddModuleToProgram)(
          Program, Bytes.str().c_str(), Bytes.str().size(), Path.c_str());
    }
  }
  std::string Output =
      nvvmGetErrorString(Perform(Program, int(Options.size()), Options.data()));
  size_t Size = 0;
  nvvmGetProgramLogSize(Program, &Size);
  std::string Log(Size, '?');
  nvvmGetProgramLog(Program, Log.data());
  nvvmGetCompiledResultSize(Program, &Size);
  std::string Result(Size, '?');
  nvvmGetCompiledResult(Program, Result.data());
  nvvmDestroyProgram(&Program);
  return Output + "\n" + Log.c_str() + "\n" + Result.c_str();
}

int main(int Count, char **Arguments) {
  const std::vector<std::string> Words(Arguments + 1, Arguments + Count);
  std::vector<std::future<std::string>> Others;
  for (int I = 0; I < 7 && !Words.empty() && Words[0] == "threads"; ++I)
    Others.push_back(std::async(std::launch::async, compile, Words));
  const std::string Output = compile(Words);
  for (std::future<std::string> &Other : Others)
    if (Other.get() != Output)
      return 1;
  std::cout << Output;
}
