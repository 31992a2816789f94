//===- StoredIR.h - A module, kept small until it is shown ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_STOREDIR_H
#define FERRY_TOOLS_SESSION_STOREDIR_H

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

namespace ferry::repl {

class StoredIR {
public:
  StoredIR() = default;
  explicit StoredIR(const llvm::Module &M) {
    llvm::raw_string_ostream Out(Bitcode);
    llvm::WriteBitcodeToFile(M, Out);
  }

  std::string text() const {
    llvm::LLVMContext Context;
    std::string Text;
    if (!Bitcode.empty())
      llvm::raw_string_ostream(Text)
          << *cantFail(llvm::parseBitcodeFile({Bitcode, "cell"}, Context));
    return Text;
  }

private:
  std::string Bitcode;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_STOREDIR_H
