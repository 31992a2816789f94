//===- CallContext.cpp - Calls, and the contexts that they get ------------===//
//
// A helper such as std::max may get host data from one caller and writable
// memory from another, so a function is interpreted once for each set of
// inputs. Calls with equal inputs share a context, which keeps a deep tree of
// calls from growing exponentially.
//
// A call's inputs grow as the analysis goes on. Its context grows with them if
// no other call has it. Otherwise the call moves to another context.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/analysis/CallContext.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace llvm;

/// Past this many call contexts, all further calls of a function share one.
static constexpr size_t ContextLimit = 50000;
/// A call that is nested deeper goes through the worklist, to spare the
/// compiler's stack. That costs time, but no precision.
static constexpr unsigned NestingLimit = 100;
/// A call that has moved this often gets a context that it shares with none.
static constexpr unsigned MoveLimit = 8;

CallInputs::Key CallInputs::keyFor(const Function &Callee) const {
  auto Bits = [](const void *Pointer) { return int64_t(intptr_t(Pointer)); };
  Key Words = {Bits(&Callee), Dead};
  for (auto [Set, Known] : zip_equal(Arguments, Constants)) {
    Words.insert(Words.end(), {Bits(Known), int64_t(Set.size())});
    for (const PointsTo &T : Set) {
      Words.insert(Words.end(), {Bits(T.Object), T.At.Anchor, T.At.Stride,
                                 T.At.Lo, T.At.Hi, T.Element, T.Is});
      std::apply([&](auto... Member) { (Words.push_back(Member), ...); },
                 T.Array.members());
    }
  }
  return Words;
}

void CallContext::invalidate() {
  if (!std::exchange(Stale, true))
    Owner.Worklist.push_back(this);
}

CallChain CallContext::chainTo(const Instruction &I) const {
  CallChain Chain = Caller ? Caller->chainTo(*Call) : CallChain();
  Chain.push_back({&Body.Original, I.getDebugLoc()});
  return Chain;
}

/// Only writes are left out of dead code. The optimizer may move a load out of
/// it, so what that reads must be there.
bool CallContext::isDead(const Instruction &I) {
  if (Dead || all_of(Constants, [](Constant *Known) { return !Known; }))
    return Dead;
  if (LiveBlocks.empty())
    LiveBlocks = Body.findLiveBlocks(Constants);
  return !LiveBlocks.contains(I.getParent());
}

/// The arguments for which the first caller may pass the thread's index.
const SmallBitVector &CallContext::threadIndexArguments() {
  if (ThreadIndexArguments)
    return *ThreadIndexArguments;
  SmallBitVector Indices(Body.Copy->arg_size());
  if (Caller)
    for (auto [Actual, Formal] :
         zip(cast<CallBase>(Call)->args(), Body.Copy->args()))
      Indices[Formal.getArgNo()] = FunctionBody::mayBeThreadIndex(
          *Actual, Caller->threadIndexArguments());
  return ThreadIndexArguments.emplace(std::move(Indices));
}

bool CallContext::isRunByAllThreads(const Instruction &I) {
  return (!Caller || Caller->isRunByAllThreads(*Call)) &&
         Body.commonBlocks(threadIndexArguments()).contains(I.getParent());
}

void CallContext::run() {
  if (Running)
    return;
  if (Owner.Nesting > NestingLimit) {
    Memory.Limits.Nesting = true;
    return;
  }
  Running = true;
  ++Owner.Nesting;
  while (std::exchange(Stale, false))
    for (const Instruction *I : Body.Instructions)
      visit(const_cast<Instruction &>(*I));
  --Owner.Nesting;
  Running = false;
}

void CallContext::setArgument(unsigned Index, const PointsToSet &Value) {
  if (!Value.empty() && Values[Body.Copy->getArg(Index)].add(Value))
    invalidate();
}

void CallContext::setControlInputs(const CallInputs &Inputs) {
  if (!std::exchange(HasControlInputs, true)) {
    Constants = Inputs.Constants;
    Dead = Inputs.Dead;
  }
  bool Changed = Dead && !Inputs.Dead;
  Dead &= Inputs.Dead;
  for (auto [Own, Given] : zip(Constants, Inputs.Constants))
    if (Own != Given)
      Changed |= std::exchange(Own, nullptr) != nullptr;
  if (Changed) {
    LiveBlocks.clear();
    invalidate();
  }
}

void CallContext::assumeUnknownPointers() {
  for (const Instruction *I : Body.Instructions)
    if (isa<LoadInst, ExtractValueInst>(I) && I->getType()->isPointerTy() &&
        valueOf(I).empty() && Values[I].add(unknown()))
      invalidate();
}

ContextValues CallContext::values() const {
  ContextValues Result = {
      &Body.Original, Caller ? &Caller->Body.Original : nullptr, {}};
  auto Add = [&](const Value *V) {
    if (PointsToSet Set = Values.lookup(V); !Set.empty())
      Result.Values.emplace_back(V, std::move(Set));
  };
  for_each(make_pointer_range(Body.Copy->args()), Add);
  for_each(Body.Instructions, Add);
  return Result;
}

/// Whether \p Pointer, which the host has made, can be meant for \p Constant.
static bool mayStandFor(const MemoryObject &Pointer,
                        const MemoryObject &Constant) {
  if (Pointer.Kind == MemoryObject::Passed ||
      Pointer.Kind == MemoryObject::Pointee)
    return true;
  // A view is equal to a string literal by its characters, and a test of their
  // addresses is only a shortcut.
  return Constant.ComparedWithHost &&
         !cast<GlobalValue>(Constant.Source)->hasGlobalUnnamedAddr() &&
         (Pointer.Kind == MemoryObject::Referent ||
          Pointer.Kind == MemoryObject::Contents);
}

void CallContext::findIdentityTests() {
  // All its calls have moved on, so its values are incomplete.
  if (Caller && !BoundCalls)
    return;
  auto ObjectsOf = [&](const Value *V) {
    SmallSetVector<const MemoryObject *, 4> Objects;
    for (const PointsTo &T : valueOf(V))
      if (T.Is == PointsTo::Address)
        Objects.insert(T.Object);
    return Objects;
  };
  for (const Instruction *I : Body.Instructions) {
    const auto *Test = dyn_cast<ICmpInst>(I);
    if (!Test || !Test->isEquality())
      continue;
    for (unsigned Side : {0, 1}) {
      auto These = ObjectsOf(Test->getOperand(Side));
      auto Those = ObjectsOf(Test->getOperand(1 - Side));
      for (const MemoryObject *Constant : These) {
        // In `it != end`, each side may point wherever the other does.
        auto IsTested = [&](const MemoryObject *Pointer) {
          return mayStandFor(*Pointer, *Constant) &&
                 !(These.contains(Pointer) && Those.contains(Constant));
        };
        if (Constant->Kind == MemoryObject::Device && any_of(Those, IsTested) &&
            !isDead(*I))
          Owner.Accesses.IdentityTests.try_emplace(Constant, chainTo(*I));
      }
    }
  }
}

PointsToSet CallContext::valueOf(const Value *V) {
  if (const auto *C = dyn_cast<Constant>(V))
    return Owner.Constants.evaluate(*C);
  return Values.lookup(V);
}

void CallContext::define(const Instruction &I, const PointsToSet &Value) {
  // Every cycle goes through a phi, an argument, a result or a cell.
  if (Value.empty() ||
      !Values[&I].add(Value, PointsToSet::Widening(isa<PHINode>(I))))
    return;
  // Every other user comes later in this same pass over the function.
  if (any_of(I.users(), IsaPred<PHINode>))
    invalidate();
}

/// Whether \p T is a number, or an array of them, that is not meant to hold an
/// address. A struct may stand for a union, and an array of bytes for anything.
static bool isPlainNumbers(const Type &T) {
  if (T.isArrayTy())
    return !T.getArrayElementType()->isIntegerTy(8) &&
           isPlainNumbers(*T.getArrayElementType());
  return T.isFloatingPointTy() ||
         (T.isIntegerTy() && T.getIntegerBitWidth() < 64);
}

/// Telling the instances of a number apart would gain nothing, and each call
/// that gets its address would need a new context. Those of an allocation could
/// get to the call that makes them, and multiply without end.
PointsToSet CallContext::temporary(const Value &For) {
  const auto *Local = dyn_cast<AllocaInst>(&For);
  const auto *Call = dyn_cast<CallBase>(&For);
  bool IsShared = Local ? isPlainNumbers(*Local->getAllocatedType())
                        : Call && Call->getType()->isPointerTy();
  MemoryObject *&Object = (IsShared ? Owner.SharedLocals : Temporaries)[&For];
  if (!Object)
    Object = Memory.create(MemoryObject::Local, &For);
  return PointsToSet(Object);
}

void CallContext::visitReturnInst(ReturnInst &I) {
  if (const MDNode *Cast = Body.Original.getMetadata(CastResultTag);
      Cast && I.getReturnValue())
    for (const PointsTo &T : valueOf(I.getReturnValue()))
      Memory.recordVariant(
          T,
          Owner.types().withKey(
              cast<MDString>(Cast->getOperand(0))->getString()),
          /*IsCertain=*/true);
  if (I.getReturnValue() && !Caller)
    Memory.escape(valueOf(I.getReturnValue()), at(I));
  if (I.getReturnValue() && Returned.add(valueOf(I.getReturnValue())))
    for (CallContext *Waiting : Callers)
      if (Waiting != ActiveCaller)
        Waiting->invalidate();
}

/// Whether \p F is `malloc`, or does no more than call that and check its
/// result.
static bool isAllocation(const Function &F, unsigned Depth = 0) {
  if (F.getName() == "malloc")
    return F.isDeclaration();
  if (F.isDeclaration() || Depth > 2 ||
      (!Depth && !is_contained({"_Znwm", "_Znam"}, F.getName())))
    return false;
  bool Allocates = false;
  for (const Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && isAllocation(*Callee, Depth + 1))
      Allocates = true;
    else if (Call ? !Callee || !(Callee->isIntrinsic() ||
                                 Callee->getName() == "__assertfail")
                  : any_of(I.operands(), IsaPred<GlobalValue, ConstantExpr>))
      return false;
  }
  return Allocates;
}

void CallContext::visitCallBase(CallBase &I) {
  if (const auto *Asm = dyn_cast<InlineAsm>(I.getCalledOperand()))
    return callAssembly(I, Asm->getAsmString());
  const auto *Callee =
      dyn_cast<Function>(I.getCalledOperand()->stripPointerCastsAndAliases());
  if (!Callee)
    return callIndirectly(I);
  call(I, *Callee, [&](const Value *V) { return valueOf(V); });
}

void CallContext::call(const CallBase &I, const Function &Callee,
                       ArgumentValues ValueOf) {
  Owner.Accesses.Functions.insert(&Callee);
  if (Callee.getName() == GuardedFree)
    return callFree(I, Callee);
  // What a kernel keeps in a container of its own then does not escape.
  if (Memory.usesHeap() && isAllocation(Callee))
    return define(I, temporary(I));
  if (Callee.isDeclaration())
    return callExternal(I, Callee.getName(), 0);
  // The linker may choose another body, and va_arg is not followed.
  if (Callee.isInterposable() && Owner.isRelocatable())
    callExternal(I, "", 0);
  else if (I.arg_size() > Callee.arg_size())
    callExternal(I, "", Callee.arg_size());

  const FunctionBody &Called = Owner.bodyOf(Callee);
  CallInputs Inputs;
  Inputs.Dead = isDead(I);
  for (auto [Operand, Formal] : zip(I.args(), Callee.args())) {
    Inputs.Arguments.push_back(ValueOf(Operand));
    Inputs.Constants.push_back(Called.steers(Formal.getArgNo()) &&
                                       Operand->getType() == Formal.getType()
                                   ? FunctionBody::fold(*Operand, Constants)
                                   : nullptr);
  }
  if (const ClosureNote *Closure = Owner.closureOf(Callee))
    checkClosureAddress(*Closure, Inputs.Arguments, I);

  CallContext &Inner = contextFor(I, Callee, Inputs);
  Inner.Callers.insert(this);
  Inner.setControlInputs(Inputs);
  for (auto [Index, Actual] : enumerate(Inputs.Arguments)) {
    const Argument &Formal = *Called.Copy->getArg(Index);
    if (Type *Copied = Formal.getParamByValType()) {
      Memory.copy(Inner.temporary(Formal), Actual, sizeOf(Copied), at(I));
      Actual = Inner.temporary(Formal);
    }
    Inner.setArgument(Index,
                      Formal.getType()->isPointerTy() &&
                              !I.getArgOperand(Index)->getType()->isPointerTy()
                          ? Actual.asAddresses()
                          : Actual);
  }
  // This context reads the result right below, so a change to it need not
  // invalidate this context, unless another of its calls needs it too.
  CallContext *Before = Inner.ActiveCaller;
  if (!Inner.Running && Inner.BoundCalls == 1)
    Inner.ActiveCaller = this;
  Inner.run();
  Inner.ActiveCaller = Before;
  define(I, PointsToSet(Inner.Returned));
}

void CallContext::checkClosureAddress(const ClosureNote &Closure,
                                      ArrayRef<PointsToSet> Actuals,
                                      const CallBase &I) {
  unsigned This = Closure.Body->hasStructRetAttr();
  // The invokers of all std::functions meet in a copy of one.
  auto IsInBlock = [](const PointsTo &T) { return T.Object->Use.InBlock; };
  if (This < Actuals.size() && none_of(Actuals[This], IsInBlock) &&
      any_of(
          Actuals[This],
          [](const PointsTo &T) {
            return T.Is == PointsTo::Address &&
                   (!T.Object->hasOffsets() ||
                    T.Object->Kind == MemoryObject::Device);
          }))
    Owner.Accesses.ClosuresInDeviceMemory.try_emplace(&Closure, chainTo(I));
}

CallContext &CallContext::contextFor(const CallBase &I, const Function &Callee,
                                     const CallInputs &Inputs) {
  Binding &Bound = Callees[{&I, &Callee}];
  if (Bound.IsFinal)
    return *Bound.Context;
  auto Bind = [&](CallContext &To, bool IsFinal) -> CallContext & {
    if (Bound.Context)
      --Bound.Context->BoundCalls;
    ++To.BoundCalls;
    Bound = {&To, Bound.Changes + (&To != Bound.Context), IsFinal};
    return To;
  };

  // A recursive call goes back to the context that is already on the chain.
  if (!Bound.Context)
    for (CallContext *Up = this; Up; Up = Up->Caller)
      if (&Up->Body.Original == &Callee)
        return Bind(*Up, /*IsFinal=*/true);

  auto &Known = Owner.ContextsByInputs;
  CallInputs::Key Wanted = Inputs.keyFor(Callee);
  if (auto Equal = Known.find(Wanted); Equal != Known.end())
    return Bind(*Equal->second, /*IsFinal=*/false);

  CallContext *Found = Bound.Context;
  if (Found && Found->BoundCalls == 1) {
    Known.erase(Known.find(*Found->Key));
  } else if (Owner.Contexts.size() < ContextLimit && !Memory.Limits.Coarse) {
    Found = &Owner.createContext(Callee, this, &I);
    if (Bound.Changes >= MoveLimit)
      return Bind(*Found, /*IsFinal=*/true);
  } else {
    Memory.Limits.Contexts = true;
    CallContext *&Shared = Owner.SharedContexts[&Callee];
    if (!Shared)
      Shared = &Owner.createContext(Callee, this, &I);
    return Bind(*Shared, /*IsFinal=*/true);
  }
  Found->Key = &Known.emplace(std::move(Wanted), Found).first->first;
  return Bind(*Found, /*IsFinal=*/false);
}
