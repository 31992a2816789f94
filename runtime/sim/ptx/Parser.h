//===- Parser.h - The syntax of inline PTX ----------------------*- C++ -*-===//

#ifndef FERRY_SIM_PTX_PARSER_H
#define FERRY_SIM_PTX_PARSER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace ferry::sim::ptx {

struct Operand {
  enum KindType {
    Register, ///< Value is its index.
    Label,    ///< Value is its index.
    Name,     ///< Not declared in the text, as %laneid is not.
    Integer,
    Single, ///< Value has the bits of a float.
    Double,
    Sink,    ///< `_`
    Vector,  ///< `{a, b}`
    Address, ///< `[a+4]`: the base is the one element, and Value is the offset.
  } Kind = Sink;
  uint64_t Value = 0;
  llvm::StringRef Spelling;
  bool Negated = false; ///< `!p`
  std::vector<Operand> Elements;
};

/// An instruction such as `@p shfl.sync.up.b32 a|q, b, 1, 0, -1`, or a label.
struct Statement {
  llvm::StringRef Text;
  std::optional<unsigned> Label;
  std::optional<Operand> Guard;
  llvm::StringRef Mnemonic; ///< With its modifiers and types.
  std::vector<Operand> Operands;
  std::optional<Operand> SecondResult; ///< What follows the `|`.
};

struct Passage {
  /// The width in bits of each register.
  std::vector<unsigned> Registers;
  unsigned Labels = 0;
  std::vector<Statement> Statements;
};

/// Spells the text of an LLVM `asm` as its author did: `$1` becomes `%1`, or
/// the number in \p Immediates if that has one at this index.
std::string unescape(llvm::StringRef Text,
                     llvm::ArrayRef<std::optional<int64_t>> Immediates);

/// \p Given has the widths of the registers `%0`, `%1` and so on, which come
/// first in the result. The result refers to \p Text.
llvm::Expected<Passage> parse(llvm::StringRef Text,
                              llvm::ArrayRef<unsigned> Given);

} // namespace ferry::sim::ptx

#endif // FERRY_SIM_PTX_PARSER_H
