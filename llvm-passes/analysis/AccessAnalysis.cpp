//===- AccessAnalysis.cpp - What a kernel does with host data -------------===//
//
// An abstract interpreter, which maps each SSA value to a points-to set and
// iterates to a fixed point. It ignores branch conditions.
//
// It is context-sensitive: a function is interpreted once for each chain of
// calls that passes it pointers, because a helper such as std::max may get host
// data from one caller and writable memory from another.
//
// An aggregate value maps to a temporary object that holds its members, so
// that returning a struct is a copy like any other.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/AccessAnalysis.h"

#include "llvm-passes/analysis/GEPOffsets.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace ferry;
using namespace llvm;

namespace {

/// Past this many call contexts, all further calls of a function share one.
constexpr size_t ContextLimit = 50000;
/// A call that is nested deeper goes through the worklist, to spare the
/// compiler's stack. That costs time, but no precision.
constexpr unsigned NestingLimit = 100;

} // namespace

namespace ferry {

class CallContext;

/// The state of the analysis of one kernel.
class Solver {
public:
  Solver(AccessAnalysis &Analysis, KernelAccessInfo &Accesses,
         const DataLayout &Layout)
      : Analysis(Analysis), Accesses(Accesses), Memory(Accesses.Memory),
        Layout(Layout),
        Constants(Memory, Accesses.Globals, Analysis.HostVariables, Layout) {}

  void run(const KernelNote &Kernel);

  CallContext &createContext(const Function &F, CallContext *Caller,
                             const Instruction *Call);
  const ClosureNote *closureOf(const Function &F) const {
    return Analysis.Closures.lookup(&F);
  }
  ArrayRef<const Function *> addressTaken() const {
    return Analysis.AddressTaken;
  }

  AccessAnalysis &Analysis;
  KernelAccessInfo &Accesses;
  AbstractMemory &Memory;
  const DataLayout &Layout;
  ConstantPointsTo Constants;
  std::vector<std::unique_ptr<CallContext>> Contexts;
  /// The one context of each function for calls that get none of their own.
  DenseMap<const Function *, CallContext *> SharedContexts;
  SmallVector<CallContext *> Worklist;
  unsigned Nesting = 0;
};

/// A function, as reached through one chain of calls.
class CallContext final : public Dependent, public InstVisitor<CallContext> {
public:
  CallContext(Solver &Owner, const Function &F, const Function &Copy,
              ArrayRef<const Instruction *> Instructions, CallContext *Caller,
              const Instruction *Call)
      : Owner(Owner), Memory(Owner.Memory), F(F), Copy(Copy),
        Instructions(Instructions), Caller(Caller), Call(Call) {}

  bool isStale() const { return Stale; }

  void invalidate() override {
    if (!std::exchange(Stale, true))
      Owner.Worklist.push_back(this);
  }

  CallChain chainTo(const Instruction &I) const override {
    CallChain Chain = Caller ? Caller->chainTo(*Call) : CallChain();
    Chain.push_back({&F, I.getDebugLoc()});
    return Chain;
  }

  /// Interprets the function until its values stop growing. If that cannot be
  /// done now, the context is still on the worklist.
  void run() {
    if (Running)
      return;
    if (Owner.Nesting > NestingLimit) {
      Memory.Limits.Nesting = true;
      return;
    }
    Running = true;
    ++Owner.Nesting;
    while (std::exchange(Stale, false))
      for (const Instruction *I : Instructions)
        visit(const_cast<Instruction &>(*I));
    --Owner.Nesting;
    Running = false;
  }

  void setArgument(unsigned Index, const PointsToSet &Value) {
    if (!Value.empty() && Values[Copy.getArg(Index)].add(Value))
      invalidate();
  }

  /// A pointer that was loaded from where none was seen to be stored can point
  /// anywhere.
  void assumeUnknownPointers() {
    for (const Instruction *I : Instructions)
      if (isa<LoadInst, ExtractValueInst>(I) && I->getType()->isPointerTy() &&
          valueOf(I).empty() && Values[I].add(unknown()))
        invalidate();
  }

  ContextValues values() const {
    ContextValues Result = {&F, Caller ? &Caller->F : nullptr, {}};
    auto Add = [&](const Value *V) {
      if (PointsToSet Set = Values.lookup(V); !Set.empty())
        Result.Values.emplace_back(V, std::move(Set));
    };
    for_each(make_pointer_range(Copy.args()), Add);
    for_each(Instructions, Add);
    return Result;
  }

  void visitAllocaInst(AllocaInst &I) { define(I, temporary(I)); }

  void visitGetElementPtrInst(GetElementPtrInst &I) {
    define(I, valueOf(I.getPointerOperand()) +
                  stepOf(cast<GEPOperator>(I), Owner.Layout));
  }

  void visitLoadInst(LoadInst &I) {
    PointsToSet From = valueOf(I.getPointerOperand());
    if (!I.isSimple())
      requireGlobalMemory(From);
    load(I, From);
  }

  void visitStoreInst(StoreInst &I) {
    store(valueOf(I.getPointerOperand()), *I.getValueOperand(), I);
  }

  void visitAtomicRMWInst(AtomicRMWInst &I) {
    load(I, valueOf(I.getPointerOperand()));
    store(valueOf(I.getPointerOperand()), *I.getValOperand(), I);
  }

  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    load(I, valueOf(I.getPointerOperand()));
    store(valueOf(I.getPointerOperand()), *I.getNewValOperand(), I);
  }

  void visitExtractValueInst(ExtractValueInst &I) {
    Value *Whole = I.getAggregateOperand();
    load(I,
         valueOf(Whole) + StridedInterval::exactly(offsetInAggregate(
                              Whole->getType(), I.getIndices(), Owner.Layout)));
  }

  void visitInsertValueInst(InsertValueInst &I) {
    PointsToSet Whole = temporary(I);
    store(Whole, *I.getAggregateOperand(), I);
    store(Whole + StridedInterval::exactly(offsetInAggregate(
                      I.getType(), I.getIndices(), Owner.Layout)),
          *I.getInsertedValueOperand(), I);
    define(I, Whole);
  }

  void visitAddrSpaceCastInst(AddrSpaceCastInst &I) {
    if (I.getDestAddressSpace() != NVPTXAS::ADDRESS_SPACE_GENERIC)
      requireGlobalMemory(valueOf(I.getOperand(0)));
    visitInstruction(I);
  }

  void visitIntToPtrInst(IntToPtrInst &I) {
    define(I, unknown());
    visitInstruction(I);
  }

  // Too few bits are left to make a pointer of.
  void visitTruncInst(TruncInst &) {}
  void visitUIToFPInst(UIToFPInst &) {}
  void visitSIToFPInst(SIToFPInst &) {}

  void visitICmpInst(ICmpInst &I) {
    Memory.compare(valueOf(I.getOperand(0)), valueOf(I.getOperand(1)));
  }

  /// Integer arithmetic on an address. Adding to it, or aligning it, stays in
  /// the same object. A distance or a remainder is no address. Anything else
  /// cannot be followed, and so escapes.
  void visitBinaryOperator(BinaryOperator &I) {
    PointsToSet Left = valueOf(I.getOperand(0)),
                Right = valueOf(I.getOperand(1));
    if (Left.empty() && Right.empty())
      return;
    auto *Number = dyn_cast<ConstantInt>(I.getOperand(1));
    switch (I.getOpcode()) {
    case Instruction::Sub:
      if (!Right.empty() || isa<PtrToIntOperator>(I.getOperand(1)))
        return Memory.compare(Left, Right);
      break;
    case Instruction::And:
      if (Number && Number->getValue().getActiveBits() <= 32)
        return;
      break;
    case Instruction::URem:
    case Instruction::SRem:
      return;
    case Instruction::Add:
    case Instruction::Or:
      break;
    default:
      Left.add(Right);
      return Memory.escape(Left, /*MayBeCaptured=*/false, at(I));
    }
    Left.add(Right);
    define(I, Left + StridedInterval::multiplesOf(1));
  }

  void visitReturnInst(ReturnInst &I) {
    if (I.getReturnValue() && !Caller)
      Memory.escape(valueOf(I.getReturnValue()), /*MayBeCaptured=*/true, at(I));
    if (I.getReturnValue() && Returned.add(valueOf(I.getReturnValue())))
      for (CallContext *Waiting : Callers)
        if (Waiting != ActiveCaller)
          Waiting->invalidate();
  }

  void visitMemTransferInst(MemTransferInst &I) {
    Memory.copy(valueOf(I.getRawDest()), valueOf(I.getRawSource()), lengthOf(I),
                at(I));
  }

  void visitMemSetInst(MemSetInst &I) {
    Memory.store(valueOf(I.getRawDest()), lengthOf(I), {}, at(I));
  }

  void visitIntrinsicInst(IntrinsicInst &I) {
    if (I.isAssumeLikeIntrinsic() && !I.getType()->isPointerTy())
      return;
    for (const Use &Operand : I.args()) {
      PointsToSet Argument = valueOf(Operand);
      if (I.getIntrinsicID() == Intrinsic::threadlocal_address ||
          I.doesNotAccessMemory() || !Operand->getType()->isPointerTy()) {
        requireGlobalMemory(Argument);
        if (sizeOf(I.getType()) >= 8)
          define(I, Argument + StridedInterval::multiplesOf(1));
      } else {
        bool Reads = I.onlyReadsMemory() ||
                     I.onlyReadsMemory(I.getArgOperandNo(&Operand));
        useOpaquely(Argument, /*Writes=*/!Reads, /*MayBeCaptured=*/false, I);
        defineUnknown(I);
      }
    }
  }

  /// A call through an unknown pointer may reach each function of its type
  /// whose address is taken.
  void visitCallBase(CallBase &I) {
    if (const auto *Asm = dyn_cast<InlineAsm>(I.getCalledOperand()))
      return callAssembly(I, Asm->getAsmString());
    PointsToSet Callees = valueOf(I.getCalledOperand());
    bool HasUnknownCallee = false;
    for (const PointsTo &T : Callees) {
      if (T.Object->Kind == MemoryObject::Function)
        call(I, *cast<Function>(T.Object->Source));
      else
        HasUnknownCallee = true;
    }
    if (!HasUnknownCallee)
      return;
    Memory.load(Callees, 1, AbstractMemory::LoadKind::Other, at(I));
    defineUnknown(I);
    for (const Function *Candidate : Owner.addressTaken())
      if (Candidate->getFunctionType() == I.getFunctionType())
        call(I, *Candidate);
  }

  /// Casts, phis, selects and vector shuffles pass their operands on.
  void visitInstruction(Instruction &I) {
    if (!I.getType()->isVoidTy())
      for (const Value *Operand : I.operands())
        if (!isa<BasicBlock>(Operand))
          define(I, valueOf(Operand));
  }

private:
  Access at(const Instruction &I) { return {this, &I}; }
  PointsToSet unknown() { return PointsToSet(Memory.unknown()); }

  int64_t sizeOf(Type *T) const {
    return T->isSized() ? int64_t(Owner.Layout.getTypeStoreSize(T)) : 0;
  }

  static int64_t lengthOf(const MemIntrinsic &I) {
    const auto *Length = dyn_cast<ConstantInt>(I.getLength());
    return Length ? int64_t(Length->getLimitedValue(StridedInterval::Unbounded))
                  : StridedInterval::Unbounded;
  }

  PointsToSet valueOf(const Value *V) {
    if (const auto *C = dyn_cast<Constant>(V))
      return Owner.Constants.evaluate(*C);
    return Values.lookup(V);
  }

  void define(const Instruction &I, const PointsToSet &Value) {
    if (Value.empty() || !Values[&I].add(Value))
      return;
    // Every other user comes later in this same pass over the function.
    if (any_of(I.users(), IsaPred<PHINode>))
      invalidate();
  }

  void defineUnknown(const Instruction &I) {
    if (I.getType()->isPointerTy() || I.getType()->isAggregateType())
      define(I, unknown());
  }

  PointsToSet temporary(const Value &For) {
    MemoryObject *&Object = Temporaries[&For];
    if (!Object)
      Object = Memory.create(MemoryObject::Local, &For);
    return PointsToSet(Object);
  }

  static void requireGlobalMemory(const PointsToSet &Pointers) {
    for (const PointsTo &T : Pointers)
      T.Object->NeedsGlobalMemory = true;
  }

  void load(const Instruction &I, const PointsToSet &From) {
    using LoadKind = AbstractMemory::LoadKind;
    Type *T = I.getType();
    if (T->isAggregateType()) {
      const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
      Type *Loaded = Exchange ? Exchange->getNewValOperand()->getType() : T;
      Memory.copy(temporary(I), From, sizeOf(Loaded), at(I));
      return define(I, temporary(I));
    }
    define(I, Memory.load(From, sizeOf(T),
                          T->isPtrOrPtrVectorTy()   ? LoadKind::Pointer
                          : T->isIntOrIntVectorTy() ? LoadKind::Integer
                                                    : LoadKind::Other,
                          at(I)));
  }

  void store(const PointsToSet &To, const Value &Stored, const Instruction &I) {
    int64_t Size = sizeOf(Stored.getType());
    if (Stored.getType()->isAggregateType())
      Memory.copy(To, valueOf(&Stored), Size, at(I));
    else
      Memory.store(To, Size, valueOf(&Stored), at(I));
  }

  /// \p I accesses an unknown amount of memory at \p Pointers.
  void useOpaquely(const PointsToSet &Pointers, bool Writes, bool MayBeCaptured,
                   const Instruction &I) {
    Memory.escape(Pointers, MayBeCaptured, at(I));
    if (Writes)
      Memory.store(Pointers, 1, {}, at(I));
  }

  void callAssembly(const CallBase &I, StringRef Text) {
    static const Regex Writing(R"((^|[^a-z_.])(st|atom|red)\.)");
    static const Regex Reading(R"((^|[^a-z_.])(ldu?|prefetchu?|cp\.async)\.)");
    bool Writes = Writing.match(Text);
    for (const Use &Operand : I.args()) {
      useOpaquely(valueOf(Operand), Writes, !Writes && !Reading.match(Text), I);
      // Only the first pointer is the address.
      Writes &= valueOf(Operand).empty();
    }
    defineUnknown(I);
  }

  void call(const CallBase &I, const Function &Callee) {
    Owner.Accesses.Functions.insert(&Callee);
    unsigned Formals = Callee.isDeclaration() ? 0 : Callee.arg_size();
    bool OnlyReads = is_contained({"vprintf", "__assertfail", "__nvvm_reflect"},
                                  Callee.getName());
    SmallVector<PointsToSet> Actuals;
    for (const Use &Operand : I.args()) {
      if (Actuals.size() < Formals)
        Actuals.push_back(valueOf(Operand));
      else
        useOpaquely(valueOf(Operand), /*Writes=*/false, !OnlyReads, I);
    }
    if (Callee.isDeclaration())
      return defineUnknown(I);

    if (const ClosureNote *Closure = Owner.closureOf(Callee))
      checkClosureAddress(*Closure, Actuals, I);
    CallContext &Inner = contextFor(I, Callee);
    Inner.Callers.insert(this);
    for (auto [Index, Actual] : enumerate(Actuals)) {
      const Argument &Formal = *Inner.Copy.getArg(Index);
      if (Type *Copied = Formal.getParamByValType()) {
        Memory.copy(Inner.temporary(Formal), Actual, sizeOf(Copied), at(I));
        Actual = Inner.temporary(Formal);
      }
      Inner.setArgument(Index, Actual);
    }
    // This context reads the result right below, so a change to it need not
    // invalidate this context.
    CallContext *Before = Inner.ActiveCaller;
    if (!Inner.Running && Inner.Caller == this && Inner.Call == &I &&
        Owner.SharedContexts.lookup(&Callee) != &Inner)
      Inner.ActiveCaller = this;
    Inner.run();
    Inner.ActiveCaller = Before;
    define(I, PointsToSet(Inner.Returned));
  }

  void checkClosureAddress(const ClosureNote &Closure,
                           ArrayRef<PointsToSet> Actuals, const CallBase &I) {
    unsigned This = Closure.Body->hasStructRetAttr();
    if (This < Actuals.size() &&
        any_of(
            Actuals[This],
            [](const PointsTo &T) {
              return T.Object->Kind == MemoryObject::Unknown ||
                     T.Object->Kind == MemoryObject::Device;
            }))
      Owner.Accesses.ClosuresInDeviceMemory.try_emplace(&Closure, chainTo(I));
  }

  /// A recursive call goes back to the context that is already on the chain. A
  /// call that passes no pointers uses the function's shared context.
  CallContext &contextFor(const CallBase &I, const Function &Callee) {
    if (CallContext *Known = Callees.lookup({&I, &Callee}))
      return *Known;
    CallContext *Found = nullptr;
    for (CallContext *Up = this; Up && !Found; Up = Up->Caller)
      if (&Up->F == &Callee)
        Found = Up;
    bool TakesPointers = any_of(I.args(), [](const Value *V) {
      return V->getType()->isPointerTy() || V->getType()->isAggregateType();
    });
    if (!Found && TakesPointers && Owner.Contexts.size() < ContextLimit)
      Found = &Owner.createContext(Callee, this, &I);
    if (!Found) {
      Memory.Limits.Contexts |= TakesPointers;
      CallContext *&SharedContext = Owner.SharedContexts[&Callee];
      if (!SharedContext)
        SharedContext = &Owner.createContext(Callee, this, &I);
      Found = SharedContext;
    }
    Callees[{&I, &Callee}] = Found;
    return *Found;
  }

  Solver &Owner;
  AbstractMemory &Memory;
  const Function &F, &Copy;
  ArrayRef<const Instruction *> Instructions;
  CallContext *Caller;
  const Instruction *Call;

  DenseMap<const Value *, PointsToSet> Values;
  DenseMap<const Value *, MemoryObject *> Temporaries;
  DenseMap<std::pair<const Instruction *, const Function *>, CallContext *>
      Callees;
  SmallSetVector<CallContext *, 1> Callers;
  /// The caller that is running this context, and will read its result.
  CallContext *ActiveCaller = nullptr;
  PointsToSet Returned;
  bool Stale = false, Running = false;
};

} // namespace ferry

CallContext &Solver::createContext(const Function &F, CallContext *Caller,
                                   const Instruction *Call) {
  assert(!F.isDeclaration() && "only a body can be interpreted");
  const AccessAnalysis::Body &Body = Analysis.bodyOf(F);
  Contexts.push_back(std::make_unique<CallContext>(
      *this, F, *Body.Copy, Body.Instructions, Caller, Call));
  Contexts.back()->invalidate();
  return *Contexts.back();
}

void Solver::run(const KernelNote &Kernel) {
  Accesses.Functions.insert(Kernel.Kernel);
  CallContext &Entry = createContext(*Kernel.Kernel, nullptr, nullptr);
  for (const Argument &A : Kernel.Kernel->args()) {
    unsigned Index = A.getArgNo();
    uint32_t Type = Index < Kernel.Arguments.size()
                        ? Kernel.Arguments[Index].Type
                        : format::None;
    MemoryObject *Object = nullptr;
    if (Analysis.Types.mayReachHostData(Type))
      Object = Memory.create(MemoryObject::Argument, &A, Type);
    Accesses.Arguments.push_back(Object);

    if (Object && !A.hasByValAttr()) {
      // A reference: the parameter is the value of its one pointer field.
      Entry.setArgument(Index,
                        Memory.load(PointsToSet(Object), 8,
                                    AbstractMemory::LoadKind::Pointer,
                                    {&Entry, &Kernel.Kernel->front().front()}));
    } else if (Object) {
      Entry.setArgument(Index, PointsToSet(Object));
    } else if (A.hasByValAttr()) {
      Entry.setArgument(Index,
                        PointsToSet(Memory.create(MemoryObject::Local, &A)));
    } else if (A.getType()->isPointerTy()) {
      Entry.setArgument(Index, PointsToSet(Memory.unknown()));
    }
  }

  while (!Worklist.empty()) {
    while (!Worklist.empty())
      Worklist.pop_back_val()->run();
    for (const std::unique_ptr<CallContext> &Each : Contexts)
      Each->assumeUnknownPointers();
  }
  assert(none_of(Contexts, [](auto &Each) { return Each->isStale(); }) &&
         "a stale context must be on the worklist");
}

AccessAnalysis::AccessAnalysis(Module &M, const Annotations &Notes,
                               TypeLayouts &Types)
    : Types(Types) {
  for (const GlobalNote &Note : Notes.Globals)
    if (Note.Lives != GlobalNote::Promoted)
      HostVariables[Note.Global] = &Note;
  for (const ClosureNote &Note : Notes.Closures)
    Closures[Note.Body] = &Note;
  for (const Function &F : M)
    if (!F.hasKernelCallingConv() && isCalledThroughPointer(F))
      AddressTaken.push_back(&F);
}

AccessAnalysis::~AccessAnalysis() {
  for (auto &[Original, Body] : Bodies)
    Body.Copy->eraseFromParent();
}

const AccessAnalysis::Body &AccessAnalysis::bodyOf(const Function &F) {
  Body &Result = Bodies[&F];
  if (Result.Copy)
    return Result;
  ValueToValueMapTy Map;
  Result.Copy = CloneFunction(const_cast<Function *>(&F), Map);
  SmallVector<AllocaInst *> Scalars;
  for (Instruction &I : Result.Copy->getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && isAllocaPromotable(Alloca))
      Scalars.push_back(Alloca);
  DominatorTree Dominators(*Result.Copy);
  PromoteMemToReg(Scalars, Dominators);
  for (BasicBlock *Block : ReversePostOrderTraversal(Result.Copy))
    append_range(Result.Instructions, make_pointer_range(*Block));
  return Result;
}

std::unique_ptr<KernelAccessInfo>
AccessAnalysis::analyze(const KernelNote &Kernel, bool KeepValues) {
  auto Accesses = std::make_unique<KernelAccessInfo>(Types);
  Solver State(*this, *Accesses, Kernel.Kernel->getDataLayout());
  State.run(Kernel);
  if (KeepValues)
    for (const std::unique_ptr<CallContext> &Context : State.Contexts)
      Accesses->Contexts.push_back(Context->values());
  return Accesses;
}
