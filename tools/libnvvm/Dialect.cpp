//===- Dialect.cpp - Whether libNVVM may read a module itself -------------===//

#include "tools/libnvvm/Dialect.h"

#include <algorithm>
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
  /// A number in chunks of 6 bits, of which the last says that more follow.
  unsigned variable() {
    unsigned Value = 0;
    for (unsigned Shift = 0, More = 1; More && Shift < 30; Shift += 5) {
      Value |= fixed(5) << Shift;
      More = fixed(1);
    }
    return Value;
  }
};

constexpr std::string_view Magic = "BC\xc0\xde", Wrapper = "\xde\xc0\x17\x0b";

bool startsWith(std::string_view Text, std::string_view Start) {
  return Text.substr(0, Start.size()) == Start;
}

/// The start of the string that names the writer, as in "LLVM7.0.1". It is the
/// first record of the first block. Each LLVM defines the same abbreviation for
/// it, and Ferry none. Before LLVM 3.8 there is no such block.
std::string producerOf(std::string_view Bitcode) {
  constexpr unsigned IdentificationBlock = 13, Unabbreviated = 3, Char6 = 4;
  constexpr const char *Letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  BitReader Bits = {Bitcode, 8 * Magic.size() + 2};
  if (Bits.fixed(8) != IdentificationBlock)
    return "";
  const unsigned IdWidth = Bits.fixed(4);
  Bits.At = 96;
  const bool IsPlain = Bits.fixed(IdWidth) == Unabbreviated;
  bool IsPacked = false;
  unsigned Width = 0;
  if (IsPlain) {
    Bits.variable();
  } else {
    // The abbreviation is the literal 1, and an array of letters.
    Bits.At += 5 + 9 + 4 + 1;
    IsPacked = Bits.fixed(3) == Char6;
    Width = IsPacked ? 6 : Bits.fixed(5) & 15;
    Bits.fixed(IdWidth);
  }
  Bits.variable();
  std::string Name;
  while (Name.size() < 8) {
    const unsigned Code = IsPlain ? Bits.variable() : Bits.fixed(Width);
    Name += IsPacked ? Letters[Code] : char(Code);
  }
  return Name;
}

bool isPartOfName(char C) {
  return std::isalnum(uint8_t(C)) ||
         std::string_view("%@!$._-:").find(C) != std::string_view::npos;
}

/// Whether \p Word names a type that libNVVM lacks or often gets wrong. \p Last
/// is the word before it, and \p Rest the text after it.
bool isUnusualType(std::string_view Last, std::string_view Word,
                   std::string_view Rest) {
  auto IsAmong = [](std::string_view Number,
                    std::initializer_list<std::string_view> Usual) {
    return std::find(Usual.begin(), Usual.end(), Number) != Usual.end();
  };
  if (Last == "<" && startsWith(Rest, " x "))
    return !IsAmong(Word, {"1", "2", "4", "8", "16"});
  if (Word.size() < 2 || Word[0] != 'i' ||
      Word.find_first_not_of("0123456789", 1) != Word.npos)
    return Word == "ptr";
  return !IsAmong(Word, {"i8", "i16", "i32", "i64"}) &&
         (!IsAmong(Word, {"i1", "i128"}) ||
          (Last == "x" && startsWith(Rest, ">")));
}

bool isOldText(std::string_view Text) {
  bool HasTypedPointer = false;
  for (std::string_view Last; !Text.empty();) {
    size_t Length = 1;
    if (Text[0] == ';' || Text[0] == '"')
      Length =
          std::min(Text.find(Text[0] == ';' ? '\n' : '"', 1), Text.size() - 1) +
          1;
    else
      while (isPartOfName(Text[0]) && Length < Text.size() &&
             isPartOfName(Text[Length]))
        ++Length;
    const std::string_view Word = Text.substr(0, Length);
    Text.remove_prefix(Length);
    if (isUnusualType(Last, Word, Text))
      return false;
    HasTypedPointer |= Word == "*";
    if (Word != " ")
      Last = Word;
  }
  return HasTypedPointer;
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
             : !startsWith(Module, Wrapper) && isOldText(Module);
}
