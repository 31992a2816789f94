//===- Worker.cpp - The program that libnvvm.so.4 starts ------------------===//
//
// It reads one request from standard input, and answers on standard output.
//
//===----------------------------------------------------------------------===//

#include "ferry/nvvm.h"
#include "tools/libnvvm/Messages.h"

#include <cstdlib>

int main() {
  const std::vector<std::string> Request = ferry::nvvm::readMessage(stdin);
  if (Request.empty())
    return EXIT_FAILURE;
  const size_t OptionCount = std::strtoul(Request[0].c_str(), nullptr, 10);
  std::vector<const char *> Options;
  std::vector<FerryNvvmInput> Inputs;
  for (size_t I = 1; I <= OptionCount && I < Request.size(); ++I)
    Options.push_back(Request[I].c_str());
  for (size_t I = 1 + Options.size(); I + 1 < Request.size(); I += 2)
    Inputs.push_back(
        {Request[I].c_str(), Request[I + 1].data(), Request[I + 1].size()});
  const FerryNvvmResult &Result = *ferry_nvvm_compile(
      Inputs.data(), Inputs.size(), Options.data(), Options.size());
  std::vector<std::string_view> Answer = {Result.Log};
  if (Result.Data)
    Answer.emplace_back(Result.Data, Result.Size);
  // LLVM's destructors would only take time.
  std::_Exit(ferry::nvvm::writeMessage(Answer, stdout) ? EXIT_SUCCESS
                                                       : EXIT_FAILURE);
}
