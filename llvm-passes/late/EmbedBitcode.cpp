//===- EmbedBitcode.cpp - Keep the device IR for the simulator ------------===//
//
// The simulator runs IR, but a program holds only what ptxas made of it. So the
// module's bitcode is stored in one of its own globals, as the last step before
// the back end:
//
//   !ferry.embed = !{}
//   @ferry_bitcode = internal addrspace(1) constant [N x i8] c"..."
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/IRUtils.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static constexpr const char *EmbedRequest = "ferry.embed";

void ferry::requestBitcode(Module &M) {
  M.getOrInsertNamedMetadata(EmbedRequest);
  // This keeps the optimizer from hoisting a load out of its condition, where
  // the simulator would report a race that the program does not have.
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr(Attribute::SanitizeThread);
}

bool ferry::embedBitcode(Module &M) {
  NamedMDNode *Request = M.getNamedMetadata(EmbedRequest);
  if (!Request)
    return false;
  M.eraseNamedMetadata(Request);
  for (Function &F : M)
    F.removeFnAttr(Attribute::SanitizeThread);
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  addBlob(M, format::BlobKind::Bitcode, Bitcode);
  return true;
}
