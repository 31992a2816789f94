//===- Dialect.cpp - Whether libNVVM may read a module itself -------------===//

#include "tools/libnvvm/Dialect.h"

#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <string>

using namespace ferry;

namespace {

/// It gives zeros after the end.
struct BitReader {
  std::string_view Bytes;
  size_t At = 0;

  unsigned fixed(unsigned Width) {
    unsigned Value = 0;
    for (unsigned Bit = 0; Bit < Width; ++Bit, ++At)
      if (At / 8 < Bytes.size())
        Value |= (uint8_t(Bytes[At / 8]) >> At % 8 & 1U) << Bit;
    return Value;
  }
};

constexpr std::string_view Magic = "BC\xc0\xde", Wrapper = "\xde\xc0\x17\x0b";

bool startsWith(std::string_view Text, std::string_view Start) {
  return Text.substr(0, Start.size()) == Start;
}

/// The start of the string that names the writer, as in "LLVM7.0.1". It follows
/// the header of the first block and the definition of one abbreviation, and
/// each LLVM has encoded those alike. Before LLVM 3.8 there is no such block.
std::string producerOf(std::string_view Bitcode) {
  constexpr unsigned IdentificationBlock = 13, Characters = 4;
  BitReader Bits = {Bitcode, 8 * Magic.size() + 2};
  if (Bits.fixed(8) != IdentificationBlock)
    return "";
  // The abbreviation is the literal 1, and an array of 6-bit or wider letters.
  Bits.At = 96 + 5 + 5 + 9 + 4 + 1;
  const bool IsPacked = Bits.fixed(3) == Characters;
  const unsigned Width = IsPacked ? 6 : Bits.fixed(5) & 15;
  Bits.fixed(5);
  // The length of the array takes 6 bits for each 5.
  while (Bits.fixed(6) & 32) {
  }
  std::string Name;
  while (Name.size() < 8) {
    const unsigned Code = Bits.fixed(Width);
    Name +=
        IsPacked
            ? "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
                  [Code]
            : char(Code);
  }
  return Name;
}

bool isPartOfName(char C) {
  return std::isalnum(uint8_t(C)) ||
         std::string_view("%@!$._-:\"").find(C) != std::string_view::npos;
}

bool hasOpaquePointer(std::string_view Text) {
  for (size_t At = 0; (At = Text.find("ptr", At + 1)) != Text.npos;) {
    if (isPartOfName(Text[At - 1]) ||
        (At + 3 < Text.size() && isPartOfName(Text[At + 3])))
      continue;
    const size_t Line = Text.find_last_of("\n;", At);
    if (Line == Text.npos || Text[Line] != ';')
      return true;
  }
  return false;
}

} // namespace

bool nvvm::isOldBitcode(std::string_view Module) {
  if (!startsWith(Module, Magic))
    return false;
  const std::string Producer = producerOf(Module);
  return Producer.empty() || (startsWith(Producer, "LLVM") &&
                              std::strtol(&Producer[4], nullptr, 10) <= 7);
}

bool nvvm::looksOld(std::string_view Module) {
  return startsWith(Module, Magic)
             ? isOldBitcode(Module)
             : !startsWith(Module, Wrapper) && !hasOpaquePointer(Module);
}
