//===- ConstantPlacement.cpp - Keep constant memory for what fits there ---===//
//
// Clang copies every constant that device code names into constant memory. That
// is wrong for a constant with a `mutable` member, which the host may change,
// and it fails in ptxas once the 64 kB are full. The first kind becomes a host
// variable again. Of the second, the largest move to global memory:
//
//   @weights = internal addrspace(4) constant [20000 x float] [...]
//   @weights = internal addrspace(1) constant [20000 x float] [...]
//
// What the user declared __constant__ is never touched.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/IRUtils.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace llvm;

static constexpr uint64_t ConstantMemorySize = uint64_t(64) * 1024;

/// The constant memory that \p Variable takes, with the worst padding.
static uint64_t footprint(const GlobalVariable &Variable) {
  if (Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST ||
      !Variable.hasInitializer())
    return 0;
  return alignTo(
      Variable.getDataLayout().getTypeAllocSize(Variable.getValueType()),
      std::max(Variable.getAlign().valueOrOne(), Align(8)));
}

bool ferry::placeConstants(Module &M, Annotations &Notes) {
  SmallVector<GlobalNote *> Movable;
  for (GlobalNote &Note : Notes.Globals) {
    if (Note.Lives == GlobalNote::Promoted) {
      Movable.push_back(&Note);
    } else if (Note.Global->hasInitializer()) {
      // A host variable gets its value at the launch, not from this module.
      Note.Global->setInitializer(nullptr);
      Note.Global->setLinkage(GlobalValue::ExternalLinkage);
      Note.Global->setComdat(nullptr);
    }
  }

  uint64_t Used = 0;
  for (const GlobalVariable &Variable : M.globals())
    Used += footprint(Variable);
  // The largest first, and those of one size in the order of their notes.
  sort(Movable, [](const GlobalNote *A, const GlobalNote *B) {
    return std::pair(footprint(*A->Global), B) >
           std::pair(footprint(*B->Global), A);
  });
  for (GlobalNote *Note : Movable) {
    if (Used <= ConstantMemorySize || !footprint(*Note->Global))
      break;
    Used -= footprint(*Note->Global);
    Note->Global =
        moveToAddressSpace(*Note->Global, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  }
  return true;
}
