//===- Emitter.cpp - Turn a passage of PTX into IR ------------------------===//
//
// The emitter reads an instruction's inputs as its row's signature says, has
// the row compute, and writes the results. An instruction that has no row, or
// whose operands do not fit, becomes a refusal under the instruction's guard.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Emitter.h"

#include "llvm-passes/support/Calls.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ferry::sim::ptx;
using namespace llvm;

/// What the carry flag holds before an instruction has set it.
static constexpr unsigned NoCarry = 2;

AllocaInst *Emitter::makeSlot(Constant *Initial) {
  BasicBlock &Entry = GetInsertBlock()->getParent()->getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.begin());
  AllocaInst *Slot = Builder.CreateAlloca(Initial->getType());
  Builder.CreateStore(Initial, Slot);
  return Frame.All.emplace_back(Slot);
}

BasicBlock *Emitter::startBlock() {
  BasicBlock *Next = GetInsertBlock()->splitBasicBlock(GetInsertPoint());
  SetInsertPoint(&Next->front());
  return Next;
}

void Emitter::emit(const Passage &Whole, ArrayRef<Value *> Given) {
  Code = &Whole;
  for (unsigned Bits : Whole.Registers)
    Registers.push_back(makeSlot(getIntN(Bits, 0)));
  for (auto [Initial, Slot] : zip_first(Given, Registers))
    if (Initial)
      CreateStore(CreateZExtOrTrunc(Initial, Slot->getAllocatedType()), Slot);

  SmallVector<BasicBlock *> Labels(Whole.Labels);
  for (const Statement &S : Whole.Statements) {
    auto Emit = [&] {
      if (!emitInstruction(S))
        refuse(S.Text);
    };
    Current = nullptr;
    if (S.Label)
      Labels[*S.Label] = startBlock();
    else if (!S.Guard)
      Emit();
    else if (Value *Guard = readScalar(*S.Guard, typeOf('p')))
      when(Guard, Emit);
    else
      refuse(S.Text);
  }
  for (auto [Branch, Label] : Branches)
    Branch->setSuccessor(0, Labels[Label]);
}

bool Emitter::emitInstruction(const Statement &S) {
  Current = findForm(S.Mnemonic);
  if (!Current)
    return false;
  CurrentText = S.Text;
  Arguments.clear();
  auto [Results, Letters] = Current->Rule->Signature.split('=');
  ArrayRef<Operand> Rest = S.Operands;
  if ((S.SecondResult && Results.size() < 2) ||
      (!Results.empty() && Rest.empty()))
    return false;
  Rest = Rest.drop_front(!Results.empty());
  // The cache policy comes last, and changes nothing here.
  if (has("L2::cache_hint")) {
    if (Rest.empty() || !read(Rest.back(), 'l'))
      return false;
    Rest = Rest.drop_back();
  }
  for (StringRef Left = Letters; !Left.empty();) {
    char Letter = Left[0];
    Left = Left.drop_front();
    // The operands that must follow come before an optional one.
    if (Left.consume_front("?") && Rest.size() <= Left.size()) {
      Arguments.push_back(nullptr);
      continue;
    }
    Value *Input = Rest.empty() ? nullptr : read(Rest.consume_front(), Letter);
    if (!Input)
      return false;
    Arguments.push_back(Input);
  }
  if (!Rest.empty())
    return false;

  Value *Result = Current->Rule->Emit ? Current->Rule->Emit(*this)
                                      : callHost(*Current, Arguments);
  return Results.empty() ||
         (write(S.Operands[0], Results[0], Result) &&
          (!S.SecondResult || write(*S.SecondResult, 'p', SecondResult)));
}

Value *Emitter::callHost(const Form &F, ArrayRef<Value *> Operands) {
  SmallVector<Value *> Words = {getInt64(reinterpret_cast<uintptr_t>(&F))};
  for (Value *Input : Operands)
    Words.push_back(CreateZExt(Input, getInt64Ty()));
  Words.resize(5, getInt64(0));
  Value *Result = callNamed(*this, "ferry_sim_compute", getInt64Ty(), Words);
  if (F.Rule->Signature.starts_with("pp"))
    SecondResult = CreateLShr(Result, 1);
  return Result;
}

Value *Emitter::callNVVM(const Twine &Name, ArrayRef<Value *> Operands) {
  Value *Result = CreateIntrinsic(
      Intrinsic::lookupIntrinsicID(("llvm.nvvm." + Name).str()), {}, Operands);
  if (!Result->getType()->isStructTy())
    return Result;
  SecondResult = CreateExtractValue(Result, 1);
  return CreateExtractValue(Result, 0);
}

DataType Emitter::typeOf(char Letter) const {
  switch (Letter) {
  case 't':
  case 'u':
    return Current->type(Letter - 't');
  case 'w':
    return {"b", 2 * Current->type().bits()};
  case 'p':
    return {"pred", 1};
  case 'f':
    return *findType("f32");
  default:
    return {"b", Letter == 'l' ? 64U : 32U};
  }
}

/// Only these instructions take a register that is wider than their type.
bool Emitter::fits(const Operand &O, unsigned Bits) const {
  if (O.Kind != Operand::Register || (O.Negated && Bits != 1))
    return false;
  unsigned Has = Code->Registers[O.Value];
  return Has == Bits || (Has > Bits && Bits > 1 &&
                         (is("ld") || is("ldu") || is("st") || is("cvt")));
}

/// How many scalars \p O must have, each of which has the type \p Element.
unsigned Emitter::elementsOf(const Operand &O, char Letter,
                             DataType &Element) const {
  unsigned Count = O.Elements.size();
  if (!is("mov") || (Count != 2 && Count != 4) || Element.bits() < 8 * Count)
    return Letter == 't' ? Current->vectorSize() : 1;
  Element = {"b", Element.bits() / Count};
  return Count;
}

static ArrayRef<Operand> scalarsOf(const Operand &O) {
  return O.Kind == Operand::Vector ? ArrayRef(O.Elements) : ArrayRef(O);
}

Value *Emitter::read(const Operand &O, char Letter) {
  if (Letter == 'm')
    return readAddress(O);
  if (Letter == 'j')
    return O.Kind == Operand::Label ? getInt32(O.Value) : nullptr;
  if (Letter == 'i')
    return O.Kind == Operand::Integer ? getInt32(uint32_t(O.Value)) : nullptr;
  DataType Element = typeOf(Letter);
  unsigned Count = elementsOf(O, Letter, Element);
  if (scalarsOf(O).size() != Count)
    return nullptr;
  Value *Whole = nullptr;
  for (auto [Index, Scalar] : enumerate(scalarsOf(O))) {
    Value *Part = readScalar(Scalar, Element);
    if (!Part)
      return nullptr;
    Part = CreateZExt(Part, getIntNTy(Count * Element.bits()));
    Whole =
        Whole ? CreateOr(Whole, CreateShl(Part, Index * Element.bits())) : Part;
  }
  return Whole;
}

Value *Emitter::readRegister(unsigned Index) {
  return CreateLoad(Registers[Index]->getAllocatedType(), Registers[Index]);
}

Value *Emitter::readScalar(const Operand &O, const DataType &Type) {
  unsigned Bits = Type.bits();
  if (fits(O, Bits)) {
    Value *Held = CreateTrunc(readRegister(O.Value), getIntNTy(Bits));
    return O.Negated ? CreateNot(Held) : Held;
  }
  if (O.Kind == Operand::Integer && !Type.Format && Bits <= 64)
    return Bits == 1 ? getInt1(O.Value)
                     : getInt(APInt(64, O.Value).trunc(Bits));
  if (O.Kind == Operand::Single || O.Kind == Operand::Double) {
    const FloatFormat &Written = O.Kind == Operand::Single ? F32 : F64;
    if (Type.Format == &Written || (!Type.Format && Type.Name[0] == 'b' &&
                                    Bits == (&Written == &F32 ? 32U : 64U)))
      return getIntN(Bits, O.Value);
    if (Type.Format == &F32 || Type.Format == &F64)
      return getIntN(Bits, Type.Format->encode(Written.decode(O.Value)));
  }
  if (O.Kind == Operand::Name && O.Spelling.starts_with("%") && Current &&
      (is("mov") || is("cvt")))
    return readSpecial(O.Spelling.drop_front(), Bits);
  return nullptr;
}

Value *Emitter::readSpecial(StringRef Name, unsigned Bits) {
  std::string Callee = ("llvm.nvvm.read.ptx.sreg." + Name).str();
  replace(Callee, '_', '.');
  Intrinsic::ID Known = Intrinsic::lookupIntrinsicID(Callee);
  Type *Result = Known
                     ? Intrinsic::getType(getContext(), Known)->getReturnType()
                     : getInt32Ty();
  return CreateZExtOrTrunc(callNamed(*this, Callee, Result, {}),
                           getIntNTy(Bits));
}

Value *Emitter::readAddress(const Operand &O) {
  if (O.Kind != Operand::Address)
    return nullptr;
  Value *Base = readScalar(O.Elements[0], typeOf('l'));
  if (!Base)
    Base = readScalar(O.Elements[0], typeOf('r'));
  if (!Base)
    return nullptr;
  if (O.Value)
    Base = CreateAdd(Base, CreateTrunc(getInt64(O.Value), Base->getType()));
  // The state spaces belong to the addresses in turn. An address beyond them is
  // that of an mbarrier, which is where the first is.
  size_t Index =
      count_if(Arguments, [](Value *V) { return V->getType()->isPointerTy(); });
  ArrayRef<unsigned> Spaces = Current->Spaces;
  return CreateIntToPtr(
      CreateZExt(Base, getInt64Ty()),
      getPtrTy(Spaces.empty() ? 0 : Spaces[Index < Spaces.size() ? Index : 0]));
}

bool Emitter::write(const Operand &O, char Letter, Value *Result) {
  DataType Element = typeOf(Letter);
  if (scalarsOf(O).size() != elementsOf(O, Letter, Element))
    return false;
  for (auto [Index, Scalar] : enumerate(scalarsOf(O))) {
    if (Scalar.Kind == Operand::Sink)
      continue;
    if (Scalar.Negated || !fits(Scalar, Element.bits()))
      return false;
    Value *Part =
        CreateTrunc(Index ? CreateLShr(Result, Index * Element.bits()) : Result,
                    getIntNTy(Element.bits()));
    AllocaInst *Slot = Registers[Scalar.Value];
    CreateStore(
        CreateIntCast(Part, Slot->getAllocatedType(), Element.isSigned()),
        Slot);
  }
  return true;
}

void Emitter::refuse(StringRef Text, StringRef Detail) {
  std::string What = Intrinsic.empty() ? ("the inline PTX '" + Text + "'").str()
                                       : ("the intrinsic " + Intrinsic).str();
  if (!Detail.empty())
    What += (" " + Detail).str();
  callNamed(*this, "ferry_sim_refuse", getVoidTy(), CreateGlobalString(What));
}

void Emitter::when(Value *Condition, function_ref<void()> Body) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition))
    return Known->isOne() ? Body() : void();
  Instruction *After = &*GetInsertPoint();
  SetInsertPoint(SplitBlockAndInsertIfThen(Condition, GetInsertPoint(),
                                           /*Unreachable=*/false));
  Body();
  SetInsertPoint(After);
}

Value *Emitter::iterate(Value *First, function_ref<Value *(Value *)> Step) {
  BasicBlock *Before = GetInsertBlock(), *Loop = startBlock();
  PHINode *Old = CreatePHI(First->getType(), 2);
  Value *New = Step(Old), *Settled = CreateICmpEQ(New, Old);
  BasicBlock *Last = GetInsertBlock(), *After = startBlock();
  ReplaceInstWithInst(Last->getTerminator(),
                      BranchInst::Create(After, Loop, Settled));
  Old->addIncoming(First, Before);
  Old->addIncoming(New, Last);
  return New;
}

void Emitter::refuseIf(Value *Condition, StringRef Detail) {
  when(Condition, [&] { refuse(CurrentText, Detail); });
}

void Emitter::branchTo(Value *Label) {
  BasicBlock *From = GetInsertBlock();
  startBlock();
  Branches.emplace_back(From->getTerminator(),
                        cast<ConstantInt>(Label)->getZExtValue());
}

AllocaInst *Emitter::carrySlot() {
  if (!Frame.Carry)
    Frame.Carry = makeSlot(getInt8(NoCarry));
  return Frame.Carry;
}

Value *Emitter::readCarry() {
  Value *Flag = CreateLoad(getInt8Ty(), carrySlot());
  refuseIf(CreateICmpEQ(Flag, getInt8(NoCarry)),
           "with a carry that this function has not set");
  return Flag;
}

void Emitter::writeCarry(Value *Flag) {
  CreateStore(CreateZExt(Flag, getInt8Ty()), carrySlot());
}
