//===- Forms.h - The table of instructions ----------------------*- C++ -*-===//
//
// A row stands for several forms of an instruction:
//
//   {"add|sub [<round>] [ftz] f32", "t=tt", ...}
//
// The pattern has a group of alternatives for each word of the mnemonic, in
// brackets if the word is optional. A name in angle brackets is a set from
// Forms.cpp. Modifiers come in any order, but types keep theirs, and so do
// state spaces.
//
// The signature has a letter for each operand, with the results before the `=`.
// A second result is the optional `|p`, and a `?` follows an optional operand.
//
//   t, u  the first and the second type    r  32 bits    p  a predicate
//   w     twice as wide as t               l  64 bits    m  an address
//   c     a count in 32 bits               f  a float    j  a label
//   k     a mask of lanes in 32 bits       i  a literal
//
// test/runtime/ptx/forms.test makes its cases from the rows' text.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_PTX_FORMS_H
#define FERRY_SIM_PTX_FORMS_H

#include "runtime/sim/ptx/FloatFormats.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Value;
} // namespace llvm

namespace ferry::sim::ptx {

class Emitter;
struct Form;

struct DataType {
  llvm::StringLiteral Name;
  unsigned LaneBits;
  unsigned Lanes = 1;
  const FloatFormat *Format = nullptr;

  unsigned bits() const { return LaneBits * Lanes; }
  bool isSigned() const { return Name[0] == 's'; }
  /// Lane \p Index of \p Bits, extended as the type's sign says.
  uint64_t lane(uint64_t Bits, unsigned Index = 0) const {
    return field(Bits, Index * LaneBits, LaneBits);
  }
  uint64_t field(uint64_t Bits, unsigned Start, unsigned Width) const {
    Bits = Bits >> Start << (64 - Width);
    return isSigned() ? int64_t(Bits) >> (64 - Width) : Bits >> (64 - Width);
  }
};

/// The bits of an instruction's inputs, extended with zeros.
struct Inputs {
  uint64_t A, B, C, D;
};

/// A row either emits IR, or has a function that the program calls on the host.
struct Row {
  using EmitFunction = llvm::Value *(Emitter &);
  /// A second result is in bit 1.
  using HostFunction = uint64_t(const Form &, Inputs);

  constexpr Row(llvm::StringLiteral Pattern, llvm::StringLiteral Signature,
                EmitFunction *Emit)
      : Pattern(Pattern), Signature(Signature), Emit(Emit) {}
  constexpr Row(llvm::StringLiteral Pattern, llvm::StringLiteral Signature,
                HostFunction *Compute)
      : Pattern(Pattern), Signature(Signature), Compute(Compute) {}

  llvm::StringLiteral Pattern, Signature;
  EmitFunction *Emit = nullptr;
  HostFunction *Compute = nullptr;
};

/// A mnemonic that matches a row.
struct Form {
  const Row *Rule = nullptr;
  llvm::StringRef Opcode;
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
  llvm::SmallVector<const DataType *, 3> Types;
  /// The address spaces that the state spaces stand for.
  llvm::SmallVector<unsigned, 2> Spaces;
  Rounding Mode = Rounding::Nearest;
  bool ToInteger = false; ///< The rounding is .rni or one of its kin.

  bool has(llvm::StringRef Word) const {
    return llvm::is_contained(Modifiers, Word);
  }
  const DataType &type(unsigned Index = 0) const { return *Types[Index]; }
  /// A lane of a floating-point input, after .ftz.
  double real(const DataType &T, uint64_t Bits, unsigned Lane = 0) const {
    Bits = T.lane(Bits, Lane);
    return T.Format->decode(flushes(T) ? T.Format->flush(Bits) : Bits);
  }
  /// In a conversion .ftz concerns only an f32, and none that becomes an f16.
  bool flushes(const DataType &T) const {
    return has("ftz") &&
           (Opcode != "cvt" || (T.Format == &F32 && type().Format != &F16));
  }
  unsigned vectorSize() const { return has("v4") ? 4 : has("v2") ? 2 : 1; }
};

/// \returns null if no row matches. A form lasts as long as the process.
const Form *findForm(llvm::StringRef Mnemonic);
const DataType *findType(llvm::StringRef Name);

enum Relation { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
/// Whether the comparison that \p F names is true for operands so related.
bool holds(const Form &F, Relation Found);

llvm::ArrayRef<Row> asyncRows();
llvm::ArrayRef<Row> bitRows();
llvm::ArrayRef<Row> comparisonRows();
llvm::ArrayRef<Row> floatRows();
llvm::ArrayRef<Row> integerRows();
llvm::ArrayRef<Row> memoryRows();
llvm::ArrayRef<Row> threadRows();

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_FORMS_H
