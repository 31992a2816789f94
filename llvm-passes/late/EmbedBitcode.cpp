//===- EmbedBitcode.cpp - Keep the device IR for the simulator ------------===//
//
// The simulator runs IR, and a program holds only what ptxas made of it. So the
// module is stored in itself as a blob, as the last thing before the back
// end.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/IRUtils.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

using namespace llvm;

bool ferry::embedBitcode(Module &M) {
  NamedMDNode *Request = M.getNamedMetadata(EmbedRequest);
  if (!Request)
    return false;
  M.eraseNamedMetadata(Request);
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  addBlob(M, format::BlobKind::Bitcode, Bitcode);
  return true;
}
