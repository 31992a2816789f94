//===- Initializers.cpp - A constant as its bytes -------------------------===//
//
// libNVVM leaves out the padding after an i1, an odd integer or a vector of
// three, and does not pack a vector of bits. It prints bytes as they are:
//
//   { i1, i32 } { i1 true, i32 7 }
//   [8 x i8] c"\01\00\00\00\07\00\00\00"
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Layout.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace {

struct Image {
  /// A vector packs its elements, so \p At counts bits.
  bool write(Constant &Value, uint64_t At);
  void writeBits(const APInt &Bits, uint64_t At) {
    for (unsigned Bit = 0; Bit < Bits.getBitWidth(); ++Bit, ++At)
      Bytes[At / 8] |= Bits[Bit] << At % 8;
  }

  const DataLayout &Layout;
  std::vector<uint8_t> Bytes;
  SmallVector<std::pair<uint64_t, Constant *>> Addresses;
};

} // namespace

bool Image::write(Constant &Value, uint64_t At) {
  Type *T = Value.getType();
  if (isa<UndefValue>(Value) || Value.isNullValue())
    return true;
  if (T->isAggregateType() || T->isVectorTy()) {
    auto *Struct = dyn_cast<StructType>(T);
    unsigned Index = 0;
    for (; Constant *Part = Value.getAggregateElement(Index); ++Index) {
      const uint64_t Offset =
          Struct ? Layout.getStructLayout(Struct)->getElementOffsetInBits(Index)
          : T->isVectorTy()
              ? Layout.getTypeSizeInBits(Part->getType()) * Index
              : Layout.getTypeAllocSizeInBits(Part->getType()) * Index;
      if (!write(*Part, At + Offset))
        return false;
    }
    return Index != 0;
  }
  if (auto *Integer = dyn_cast<ConstantInt>(&Value))
    writeBits(Integer->getValue(), At);
  else if (auto *Real = dyn_cast<ConstantFP>(&Value))
    writeBits(Real->getValue().bitcastToAPInt(), At);
  else if (Layout.getTypeSizeInBits(T) == 64)
    Addresses.emplace_back(At / 8, &Value);
  else
    return false;
  return true;
}

Constant *ferry::nvvm::spellOut(Constant &Value, const DataLayout &Layout) {
  LLVMContext &Context = Value.getContext();
  const uint64_t Size = Layout.getTypeAllocSize(Value.getType());
  ArrayType *Whole = ArrayType::get(Type::getInt8Ty(Context), Size);
  if (isa<UndefValue>(Value))
    return UndefValue::get(Whole);
  if (Value.isNullValue())
    return Constant::getNullValue(Whole);
  Image Memory = {Layout, std::vector<uint8_t>(Size), {}};
  if (!Memory.write(Value, 0))
    return nullptr;
  SmallVector<Constant *> Parts;
  uint64_t Done = 0;
  auto AddBytesUpTo = [&](uint64_t End) {
    if (End > Done)
      Parts.push_back(ConstantDataArray::get(
          Context, ArrayRef(Memory.Bytes).slice(Done, End - Done)));
  };
  for (auto [At, Address] : Memory.Addresses) {
    AddBytesUpTo(At);
    Parts.push_back(Address);
    Done = At + 8;
  }
  AddBytesUpTo(Size);
  return Memory.Addresses.empty()
             ? Parts[0]
             : ConstantStruct::getAnon(Parts, /*Packed=*/true);
}
