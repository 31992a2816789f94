//===- IntegerInstructions.cpp - Moves and integer arithmetic -------------===//

#include "runtime/sim/ptx/Emitter.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

static unsigned widthOf(Value *V) { return V->getType()->getIntegerBitWidth(); }

static Value *emitMove(Emitter &E) { return E[0]; }

/// Applies \p Operation to each lane of \p A and \p B.
static Value *perLane(Emitter &E, Value *A, Value *B,
                      function_ref<Value *(Value *, Value *)> Operation) {
  const DataType &T = E.form().type();
  if (T.Lanes == 1)
    return Operation(A, B);
  Type *Lanes = FixedVectorType::get(E.getIntNTy(T.LaneBits), T.Lanes);
  A = E.CreateBitCast(A, Lanes);
  return E.CreateBitCast(Operation(A, E.CreateBitCast(B, Lanes)),
                         E.getIntNTy(T.bits()));
}

/// A GPU subtracts by adding the complement, so the flag is set after a
/// subtraction that has not borrowed.
static Value *sum(Emitter &E, Value *A, Value *B) {
  bool Subtracts = E.is("sub") || E.is("subc");
  bool TakesCarry = E.form().Opcode.ends_with("c");
  if (!TakesCarry && !E.has("cc"))
    return Subtracts ? E.CreateSub(A, B) : E.CreateAdd(A, B);
  Type *Wide = E.getIntNTy(2 * widthOf(A));
  Value *Total = TakesCarry ? E.readCarry() : E.getInt1(Subtracts);
  Total = E.CreateZExt(Total, Wide);
  for (Value *Term : {A, Subtracts ? E.CreateNot(B) : B})
    Total = E.CreateAdd(Total, E.CreateZExt(Term, Wide));
  if (E.has("cc"))
    E.writeCarry(E.CreateIsNotNull(E.CreateLShr(Total, widthOf(A))));
  return Total;
}

static Value *emitSum(Emitter &E) {
  return perLane(E, E[0], E[1],
                 [&](Value *A, Value *B) { return sum(E, A, B); });
}

static Value *emitSaturatedSum(Emitter &E) {
  return E.CreateBinaryIntrinsic(
      E.is("add") ? Intrinsic::sadd_sat : Intrinsic::ssub_sat, E[0], E[1]);
}

static Value *emitProduct(Emitter &E) {
  if (E.has("lo"))
    return E.CreateMul(E[0], E[1]);
  Type *Wide = E.getIntNTy(2 * widthOf(E[0]));
  Value *Product = E.CreateMul(E.CreateIntCast(E[0], Wide, E.isSigned()),
                               E.CreateIntCast(E[1], Wide, E.isSigned()));
  return E.has("wide") ? Product
                       : E.CreateTrunc(E.CreateLShr(Product, widthOf(E[0])),
                                       E[0]->getType());
}

static Value *emitProductSum(Emitter &E) {
  return sum(E, emitProduct(E), E[2]);
}

static Value *emitExtreme(Emitter &E) {
  Intrinsic::ID Which =
      E.is("min") ? (E.isSigned() ? Intrinsic::smin : Intrinsic::umin)
                  : (E.isSigned() ? Intrinsic::smax : Intrinsic::umax);
  return perLane(E, E[0], E[1], [&](Value *A, Value *B) {
    Value *Result = E.CreateBinaryIntrinsic(Which, A, B);
    return E.has("relu")
               ? E.CreateBinaryIntrinsic(Intrinsic::smax, Result,
                                         Constant::getNullValue(A->getType()))
               : Result;
  });
}

static Value *emitLogic(Emitter &E) {
  return E.CreateBinOp(E.is("and")  ? Instruction::And
                       : E.is("or") ? Instruction::Or
                                    : Instruction::Xor,
                       E[0], E[1]);
}

/// A count beyond the width shifts all bits out.
static Value *emitShift(Emitter &E) {
  Type *T = E[0]->getType();
  Value *Most = E.getInt32(widthOf(E[0]) - 1);
  Value *Count = E.CreateZExtOrTrunc(
      E.CreateBinaryIntrinsic(Intrinsic::umin, E[1], Most), T);
  if (E.isSigned())
    return E.CreateAShr(E[0], Count);
  return E.CreateSelect(E.CreateICmpUGT(E[1], Most), Constant::getNullValue(T),
                        E.is("shl") ? E.CreateShl(E[0], Count)
                                    : E.CreateLShr(E[0], Count));
}

static Value *emitConversion(Emitter &E) {
  unsigned Bits = E.form().type().bits();
  bool FromSigned = E.form().type(1).isSigned();
  if (!E.has("sat"))
    return E.CreateIntCast(E[0], E.getIntNTy(Bits), FromSigned);
  APInt Least = E.isSigned() ? APInt::getSignedMinValue(Bits) : APInt(Bits, 0);
  Value *Exact = E.CreateIntCast(E[0], E.getInt128Ty(), FromSigned);
  return E.CreateBinaryIntrinsic(
      Intrinsic::smin, E.getInt((~Least).zext(128)),
      E.CreateBinaryIntrinsic(Intrinsic::smax, E.getInt(Least.sext(128)),
                              Exact));
}

template <Intrinsic::ID Which> static Value *emitUnary(Emitter &E) {
  return E.CreateUnaryIntrinsic(Which, E[0]);
}

/// For an intrinsic whose second argument says whether it may give poison.
template <Intrinsic::ID Which> static Value *emitDefined(Emitter &E) {
  return E.CreateBinaryIntrinsic(Which, E[0], E.getFalse());
}

ArrayRef<Row> ptx::integerRows() {
  static constexpr Row Rows[] = {
      {"mov pred|<bits>|b128|<int>|f32|f64", "t=t", emitMove},
      // An address is the same number in each space.
      {"cvta [to] <space>|const|local|param u64", "t=t", emitMove},
      {"selp <bits>|<int>|f32|f64", "t=ttp",
       [](Emitter &E) { return E.CreateSelect(E[2], E[0], E[1]); }},
      {"cvt [sat] <any-int> <any-int>", "t=u", emitConversion},
      {"add|sub <int>", "t=tt", emitSum},
      {"add u16x2|s16x2", "t=tt", emitSum},
      {"add|sub sat s32", "t=tt", emitSaturatedSum},
      {"add|sub cc <long>", "t=tt", emitSum},
      {"addc|subc [cc] <long>", "t=tt", emitSum},
      {"mul lo|hi <int>", "t=tt", emitProduct},
      {"mul wide u16|u32|s16|s32", "w=tt", emitProduct},
      {"mad lo|hi <int>", "t=ttt", emitProductSum},
      {"mad wide u16|u32|s16|s32", "w=ttw", emitProductSum},
      {"mad lo|hi cc <long>", "t=ttt", emitProductSum},
      {"madc lo|hi [cc] <long>", "t=ttt", emitProductSum},
      {"min|max <int>|u16x2|s16x2", "t=tt", emitExtreme},
      {"min|max relu s32|s16x2", "t=tt", emitExtreme},
      {"abs s16|s32|s64", "t=t", emitDefined<Intrinsic::abs>},
      {"neg s16|s32|s64", "t=t", [](Emitter &E) { return E.CreateNeg(E[0]); }},
      {"<logic> pred|<bits>", "t=tt", emitLogic},
      {"not pred|<bits>", "t=t", [](Emitter &E) { return E.CreateNot(E[0]); }},
      {"shl <bits>", "t=tc", emitShift},
      {"shr <bits>|<int>", "t=tc", emitShift},
      {"popc b32|b64", "r=t", emitUnary<Intrinsic::ctpop>},
      {"clz b32|b64", "r=t", emitDefined<Intrinsic::ctlz>},
      {"brev b32|b64", "t=t", emitUnary<Intrinsic::bitreverse>},
  };
  return Rows;
}
