//===- BitInstructions.cpp - Bit fields, bytes and small products ---------===//

#include "runtime/sim/ptx/Forms.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

/// The ones from \p Start on, as far as they fit into \p Width bits.
static uint64_t fieldMask(uint64_t Start, uint64_t Length, uint64_t Width) {
  return maskTrailingOnes<uint64_t>(std::min(Start + Length, Width)) &
         maskTrailingZeros<uint64_t>(std::min(Start, Width));
}

/// The position or the length of a field.
static uint64_t fieldCount(const Form &F, uint64_t Count) {
  return F.type().bits() == 32 ? Count & 0xff : Count;
}

static uint64_t extractField(const Form &F, Inputs X) {
  uint64_t Width = F.type().bits(), Start = fieldCount(F, X.B),
           Length = fieldCount(F, X.C);
  if (!Length || (Start >= Width && !F.type().isSigned()))
    return 0;
  Start = std::min(Start, Width - 1);
  return F.type().field(X.A, Start, std::min(Length, Width - Start));
}

static uint64_t insertField(const Form &F, Inputs X) {
  uint64_t Start = fieldCount(F, X.C);
  uint64_t Mask = fieldMask(Start, fieldCount(F, X.D), F.type().bits());
  return (X.B & ~Mask) | (X.A << (Start % 64) & Mask);
}

/// A count of bits that .wrap or .clamp brings into range.
static uint64_t limited(const Form &F, uint64_t Count) {
  return F.has("wrap") ? Count % 32 : std::min<uint64_t>(Count, 32);
}

static uint64_t makeMask(const Form &F, Inputs X) {
  return fieldMask(limited(F, X.A), limited(F, X.B), 32);
}

static uint64_t extendField(const Form &F, Inputs X) {
  return limited(F, X.B) ? F.type().field(X.A, 0, limited(F, X.B)) : 0;
}

static uint64_t funnelShift(const Form &F, Inputs X) {
  uint64_t Both = X.B << 32 | X.A, Count = limited(F, X.C);
  return Both >> (F.has("l") ? 32 - Count : Count);
}

static uint64_t findHighestBit(const Form &F, Inputs X) {
  uint64_t Value = F.type().lane(X.A);
  if (F.type().isSigned() && int64_t(Value) < 0)
    Value = ~Value;
  return Value && F.has("shiftamt") ? F.type().bits() - bit_width(Value)
                                    : bit_width(Value) - 1U;
}

static uint64_t findNthBit(const Form &, Inputs X) {
  int64_t Offset = int32_t(X.C), Left = std::abs(Offset);
  // PTX leaves this open.
  if (Offset == INT32_MIN)
    return 0;
  if (!Offset)
    return X.B < 32 && X.A >> X.B & 1 ? X.B : ~0U;
  for (uint64_t Bit = X.B; Bit < 32; Bit += Offset > 0 ? 1 : -1)
    if (X.A >> Bit & 1 && !--Left)
      return Bit;
  return ~0U;
}

static uint64_t permute(const Form &F, Inputs X) {
  // Each mode has four selectors, as the plain instruction would take them.
  static constexpr std::pair<StringLiteral, uint64_t> Modes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  uint64_t Selectors = X.C, Bytes = X.B << 32 | X.A, Result = 0;
  for (auto [Name, Four] : Modes)
    if (F.has(Name))
      Selectors = Four >> 16 * (X.C % 4);
  for (unsigned I = 0; I < 4; ++I, Selectors >>= 4) {
    auto Byte = int8_t(Bytes >> 8 * (Selectors % 8));
    Result |= uint64_t(uint8_t(Selectors & 8 ? Byte >> 7 : Byte)) << 8 * I;
  }
  return Result;
}

/// Bit 4a + 2b + c of the last input is the result for the bits a, b and c.
static uint64_t lookUpLogic(const Form &, Inputs X) {
  uint64_t Result = 0;
  for (unsigned I = 0; I < 8; ++I)
    if (X.D >> I & 1)
      Result |=
          (I & 4 ? X.A : ~X.A) & (I & 2 ? X.B : ~X.B) & (I & 1 ? X.C : ~X.C);
  return Result;
}

/// PTX leaves the result for a zero divisor open. This is what sm_90 gives.
static uint64_t divide(const Form &F, Inputs X) {
  uint64_t A = F.type().lane(X.A), B = F.type().lane(X.B);
  if (!B)
    return ~uint64_t(0);
  uint64_t Quotient = !F.type().isSigned() ? A / B
                      : int64_t(B) == -1   ? -A
                                           : int64_t(A) / int64_t(B);
  return F.Opcode == "div" ? Quotient : A - Quotient * B;
}

static uint64_t multiply24(const Form &F, Inputs X) {
  uint64_t Product = F.type().field(X.A, 0, 24) * F.type().field(X.B, 0, 24);
  return (F.has("hi") ? Product >> 16 : Product) + X.C;
}

static uint64_t addDistance(const Form &F, Inputs X) {
  uint64_t A = F.type().lane(X.A), B = F.type().lane(X.B);
  bool Less = F.type().isSigned() ? int64_t(A) < int64_t(B) : A < B;
  return X.C + (Less ? B - A : A - B);
}

static uint64_t dotProduct(const Form &F, Inputs X) {
  unsigned Count = F.Opcode == "dp4a" ? 4 : 2, Width = 32 / Count;
  for (unsigned I = 0; I < Count; ++I)
    X.C += F.type(0).field(X.A, I * Width, Width) *
           F.type(1).field(X.B, 8 * I + (F.has("hi") ? 16 : 0), 8);
  return X.C;
}

static int64_t videoLane(const Form &F, int64_t A, int64_t B) {
  StringRef Name = F.Opcode.drop_back();
  if (Name == "vset")
    return holds(F, A < B ? Less : A == B ? Equal : Greater);
  return Name == "vadd"    ? A + B
         : Name == "vsub"  ? A - B
         : Name == "vavrg" ? (A + B + (A + B >= 0)) >> 1
         : Name == "vmin"  ? std::min(A, B)
         : Name == "vmax"  ? std::max(A, B)
                           : std::abs(A - B);
}

/// The last two types are those of the inputs' lanes.
static uint64_t video(const Form &F, Inputs X) {
  unsigned Width = F.Opcode.back() == '2' ? 16 : 8, First = F.Types.size() - 2;
  uint64_t Merged = 0;
  for (unsigned Start = 0; Start < 32; Start += Width) {
    int64_t Lane = videoLane(F, F.type(First).field(X.A, Start, Width),
                             F.type(First + 1).field(X.B, Start, Width));
    if (F.has("sat"))
      Lane = F.type().isSigned()
                 ? std::clamp(Lane, minIntN(Width), maxIntN(Width))
                 : std::clamp<int64_t>(Lane, 0, maxUIntN(Width));
    Merged |= (Lane & maxUIntN(Width)) << Start;
    X.C += Lane;
  }
  return F.has("add") ? X.C : Merged;
}

static uint64_t shiftAndAdd(const Form &F, Inputs X) {
  uint64_t Count = limited(F, X.B);
  return X.C + (F.Opcode == "vshl" ? X.A << Count : X.A >> Count);
}

ArrayRef<Row> ptx::bitRows() {
  static constexpr Row Rows[] = {
      {"bfe <long>", "t=tcc", extractField},
      {"bfi b32|b64", "t=ttcc", insertField},
      {"bmsk clamp|wrap b32", "t=cc", makeMask},
      {"szext clamp|wrap u32|s32", "t=tc", extendField},
      {"shf l|r clamp|wrap b32", "t=ttc", funnelShift},
      {"bfind [shiftamt] <long>", "r=t", findHighestBit},
      {"fns b32", "t=tcc", findNthBit},
      {"prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]", "t=ttt", permute},
      {"lop3 b32", "t=ttti", lookUpLogic},
      {"div|rem <int>", "t=tt", divide},
      {"mul24 lo|hi u32|s32", "t=tt", multiply24},
      {"mad24 lo|hi u32|s32", "t=ttt", multiply24},
      {"sad <int>", "t=ttt", addDistance},
      {"dp4a u32|s32 u32|s32", "r=rrr", dotProduct},
      {"dp2a lo|hi u32|s32 u32|s32", "r=rrr", dotProduct},
      {"vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 u32|s32 u32|s32 u32|s32 "
       "[sat|add]",
       "r=rrr", video},
      {"vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 u32|s32 u32|s32 u32|s32 "
       "[sat|add]",
       "r=rrr", video},
      {"vset2|vset4 u32|s32 u32|s32 <order> [add]", "r=rrr", video},
      {"vshl|vshr u32 u32 u32 clamp|wrap add", "r=rcr", shiftAndAdd},
      {"vadd u32 u32 u32 add", "r=rrr",
       [](const Form &, Inputs X) { return X.A + X.B + X.C; }},
  };
  return Rows;
}
