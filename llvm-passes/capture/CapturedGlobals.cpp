//===- CapturedGlobals.cpp - The globals whose address varies -------------===//
//
// A copy may be in a kernel parameter, in global memory or on the stack, so its
// address must be a generic pointer. Clang declares host variables in the
// global address space, and this moves them out of it before the analysis:
//
//   load float, ptr addrspacecast (ptr addrspace(1) @gain to ptr)
//
// becomes
//
//   load float, ptr @gain
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/CapturedGlobals.h"

#include "llvm-passes/analysis/AccessAnalysis.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace llvm;

/// From a variable larger than this, plain reads of one field are split off.
static constexpr uint64_t LargeVariable = 512;

/// A root is copied as one interval, so reading the first and the last member
/// of a struct would also copy the array between them. Each load at a constant
/// offset therefore gets a declaration of its own, and so a root of its own.
static void splitOffFields(Module &M, TypeLayouts &Types,
                           const GlobalNote &Whole,
                           std::vector<GlobalNote> &Parts) {
  SmallVector<LoadInst *> Reads;
  forEachMention(*Whole.Global, [&](Value &Mention) {
    auto *Read = dyn_cast<LoadInst>(&Mention);
    if (Read && Read->isSimple() && !Read->getType()->isAggregateType())
      Reads.push_back(Read);
  });
  DenseMap<int64_t, GlobalVariable *> PartAt;
  for (LoadInst *Read : Reads) {
    APInt Offset(64, 0);
    if (Read->getPointerAddressSpace() ||
        Read->getPointerOperand()->stripAndAccumulateConstantOffsets(
            M.getDataLayout(), Offset, true) != Whole.Global)
      continue;
    // The pointers of one container must be relocated together.
    if (any_of(Types.flatTypeOf(Whole.Info.Type).PointerFields,
               [&](const PointerField &S) {
                 return S.Pointers.size() > 1 &&
                        any_of(S.Pointers, [&](auto &At) {
                          return At.mayOverlap(
                              8,
                              StridedInterval::exactly(Offset.getSExtValue()),
                              8);
                        });
               }))
      continue;
    GlobalVariable *&Part = PartAt[Offset.getSExtValue()];
    if (!Part) {
      Part = new GlobalVariable(M, Whole.Global->getValueType(), false,
                                Whole.Global->hasExternalWeakLinkage()
                                    ? GlobalValue::ExternalWeakLinkage
                                    : GlobalValue::ExternalLinkage,
                                nullptr, Whole.Global->getName());
      Part->setAlignment(Whole.Global->getAlign());
      Parts.emplace_back(Whole).Global = Part;
    }
    Read->setOperand(0, ConstantExpr::getGetElementPtr(
                            Type::getInt8Ty(M.getContext()), Part,
                            ConstantInt::get(M.getContext(), Offset)));
  }
}

/// A constant that holds the address of a host variable has another value in
/// each launch. This adds such constants to \p Threaded, for each kernel to
/// build on its stack. \returns false if a mutable global holds such an
/// address.
static bool findAddressConstants(Module &M, Annotations &Notes,
                                 SetVector<GlobalVariable *> &Threaded) {
  bool Succeeded = true;
  for (size_t I = 0; I < Threaded.size(); ++I) {
    GlobalVariable *Held = Threaded[I];
    if (any_of(Held->users(), [](User *U) { return isa<Constant>(U); }))
      removeFromUsedLists(
          M, [&](Constant *C) { return C->stripPointerCasts() == Held; });
    Held->removeDeadConstantUsers();
    SetVector<GlobalVariable *> Holders;
    forEachMention(*Held, [&](Value &Mention) {
      if (auto *Holder = dyn_cast<GlobalVariable>(&Mention))
        Holders.insert(Holder);
    });
    for (GlobalVariable *Holder : Holders) {
      auto Promoted = find_if(Notes.Globals, [&](const GlobalNote &Note) {
        return Note.Global == Holder;
      });
      if (Threaded.contains(Holder))
        continue;
      if (Promoted != Notes.Globals.end() ||
          (Holder->isConstant() && !Holder->isExternallyInitialized())) {
        Holder->setConstant(true);
        Holder->setExternallyInitialized(false);
        if (Promoted != Notes.Globals.end())
          Promoted->Global = nullptr;
        Threaded.insert(moveToAddressSpace(*Holder, 0));
        continue;
      }
      Succeeded = false;
      M.getContext().emitError(
          "ferry: the device variable '" + sourceName(Holder->getName()) +
          "' starts out with the address of '" + sourceName(Held->getName()) +
          "', which is another in each launch\n  to fix this, name the host "
          "variable in the kernel itself");
    }
  }
  return Succeeded;
}

bool CapturedGlobals::gather(Module &M, Annotations &Notes,
                             TypeLayouts &Types) {
  std::vector<GlobalNote> Parts;
  for (GlobalNote &Note : Notes.Globals) {
    if (Note.Lives == GlobalNote::Promoted)
      continue;
    Note.Global = moveToAddressSpace(*Note.Global, 0);
    if (Note.Lives == GlobalNote::Host && !Note.Info.Manual &&
        !Note.Info.WriteBack && Types[Note.Info.Type].Size > LargeVariable)
      splitOffFields(M, Types, Note, Parts);
  }
  append_range(Notes.Globals, Parts);
  for (GlobalNote &Note : Notes.Globals) {
    if (Note.Lives != GlobalNote::Promoted) {
      HostVariables[Note.Global] = &Note;
      Threaded.insert(Note.Global);
    }
  }
  return findAddressConstants(M, Notes, Threaded);
}

/// Makes device code use the host's constant in place of its own copy.
static void useHostConstant(Module &M, GlobalNote &Note) {
  GlobalVariable *Own = Note.Global;
  Note.Lives = GlobalNote::Host;
  Note.Global =
      new GlobalVariable(M, Own->getValueType(), /*isConstant=*/true,
                         GlobalValue::ExternalLinkage, nullptr, Own->getName());
  Note.Global->setAlignment(Own->getAlign());

  // Plain reads stay with the device's own copy, which can be folded.
  convertUsersOfConstantsToInstructions(Own);
  SmallVector<Use *> Reads(
      make_pointer_range(make_filter_range(Own->uses(), isOnlyLoadedFrom)));
  Own->replaceAllUsesWith(ConstantExpr::getPointerBitCastOrAddrSpaceCast(
      Note.Global, Own->getType()));
  for (Use *U : Reads)
    U->set(Own);
  // Casting there and back again is no use of another address space.
  for (User *Cast : SmallVector<User *>(Note.Global->users()))
    for (User *U : make_early_inc_range(Cast->users()))
      if (auto *Back = dyn_cast<AddrSpaceCastInst>(U);
          Back && Back->getType() == Note.Global->getType()) {
        Back->replaceAllUsesWith(Note.Global);
        Back->eraseFromParent();
      }
}

/// Whether the kernel follows a raw pointer in \p Object, or in what that has a
/// view of or a reference to.
static bool followsRawPointer(const MemoryObject &Object) {
  return any_of(
      make_second_range(Object.Edges), [&](const MemoryObject::Edge &Edge) {
        return Edge.To->Kind >= MemoryObject::Pointee
                   ? !Edge.To->FirstAccess.empty()
                   : Edge.To != &Object && Edge.To->Parent == &Object &&
                         followsRawPointer(*Edge.To);
      });
}

static bool anyKernelFollowsRawPointer(Module &M, const Annotations &Notes,
                                       TypeLayouts &Types,
                                       const GlobalVariable &In) {
  AccessAnalysis Analysis(M, Notes, Types);
  return any_of(Notes.Kernels, [&](const KernelNote &Kernel) {
    if (Kernel.Kernel->isDeclaration())
      return false;
    std::unique_ptr<KernelAccessInfo> Accesses = Analysis.analyze(Kernel);
    const MemoryObject *Object = Accesses->Globals.lookup(&In);
    return Object && followsRawPointer(*Object);
  });
}

bool CapturedGlobals::demote(Module &M, Annotations &Notes, TypeLayouts &Types,
                             GlobalNote &Note) {
  GlobalVariable *Own = Note.Global;
  useHostConstant(M, Note);
  // The host's constant points to the host's string literals, which a launch
  // without heap.cfg would refuse.
  if (!Notes.Module.UsesHeap && Own->hasInitializer() &&
      Own->getInitializer()->needsRelocation() &&
      anyKernelFollowsRawPointer(M, Notes, Types, *Note.Global)) {
    Note.Global->replaceAllUsesWith(
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(Own,
                                                       Note.Global->getType()));
    std::exchange(Note.Global, Own)->eraseFromParent();
    Note.Lives = GlobalNote::Promoted;
    KeptOnDevice.insert(&Note);
    return true;
  }
  HostVariables[Note.Global] = &Note;
  Threaded.insert(Note.Global);
  return findAddressConstants(M, Notes, Threaded);
}
