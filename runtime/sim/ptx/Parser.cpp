//===- Parser.cpp - The syntax of inline PTX ------------------------------===//
//
// A passage has blocks, declarations of registers, labels and instructions. The
// parser resolves names and knows nothing of what an instruction means. It has
// no constant expressions and no directive but .reg.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/bit.h"

using namespace ferry::sim::ptx;
using namespace llvm;

namespace {

constexpr size_t MostBytes = 1 << 20, MostRegisters = 1 << 14, MostDepth = 64;

class Parser {
public:
  explicit Parser(StringRef Text) : Rest(Text) {}

  Expected<Passage> run(ArrayRef<unsigned> Given) {
    for (auto [Index, Bits] : enumerate(Given))
      declareRegister("%" + utostr(Index), Bits);
    bool Good = Rest.size() <= MostBytes;
    StringRef Start = Rest;
    while (Good && !skipSpace().empty()) {
      Start = Rest;
      Good = item();
    }
    if (!Good)
      return createStringError(Start.split(';').first.take_front(200).trim());
    if (Open.size() > 1)
      return createStringError("{");
    closeScope();
    return std::move(Result);
  }

private:
  struct Scope {
    StringMap<unsigned> Registers, Labels;
    size_t FirstStatement = 0;
  };

  StringRef skipSpace() {
    for (;;) {
      Rest = Rest.ltrim();
      if (Rest.starts_with("//"))
        Rest = Rest.drop_until([](char C) { return C == '\n'; });
      else if (Rest.starts_with("/*") && Rest.drop_front(2).contains("*/"))
        Rest = Rest.drop_front(2).split("*/").second;
      else
        return Rest;
    }
  }

  bool take(StringRef Token) {
    skipSpace();
    return Rest.consume_front(Token);
  }

  /// A name, a number or a mnemonic.
  StringRef word() {
    StringRef Start = skipSpace();
    do
      Rest = Rest.drop_while(
          [](char C) { return isAlnum(C) || StringRef("_$%.").contains(C); });
    while (Rest.consume_front("::"));
    return Start.drop_back(Rest.size());
  }

  bool item() {
    if (take("{")) {
      Open.emplace_back().FirstStatement = Result.Statements.size();
      return Open.size() <= MostDepth;
    }
    if (take("}")) {
      closeScope();
      return !Open.empty();
    }
    return take(";") || (take(".reg") ? declaration() : statement());
  }

  /// A branch may come before its label, so labels are resolved last.
  void closeScope() {
    const Scope &Last = Open.back();
    if (!Last.Labels.empty())
      for (Statement &S : drop_begin(Result.Statements, Last.FirstStatement))
        for (Operand &O : S.Operands)
          if (O.Kind == Operand::Name && Last.Labels.contains(O.Spelling)) {
            O.Kind = Operand::Label;
            O.Value = Last.Labels.lookup(O.Spelling);
          }
    Open.pop_back();
  }

  bool declareRegister(StringRef Name, unsigned Bits) {
    Result.Registers.push_back(Bits);
    return Result.Registers.size() <= MostRegisters &&
           Open.back()
               .Registers.try_emplace(Name, Result.Registers.size() - 1)
               .second;
  }

  bool declaration() {
    StringRef Type = word();
    unsigned Bits = Type == ".pred" ? 1 : Type == ".f16x2" ? 32 : 0;
    if (!Bits && (!is_contained({".b", ".u", ".s", ".f"}, Type.take_front(2)) ||
                  Type.drop_front(2).getAsInteger(10, Bits) ||
                  !is_contained({8U, 16U, 32U, 64U, 128U}, Bits)))
      return false;
    do {
      StringRef Name = word();
      if (Name.empty() || isDigit(Name[0]) || Name.contains('.') ||
          Name.size() > 1024)
        return false;
      if (!take("<")) {
        if (!declareRegister(Name, Bits))
          return false;
        continue;
      }
      unsigned Count = 0;
      if (word().getAsInteger(10, Count) || !take(">"))
        return false;
      for (unsigned I = 0; I < Count; ++I)
        if (!declareRegister(Name.str() + utostr(I), Bits))
          return false;
    } while (take(","));
    return take(";");
  }

  bool statement() {
    StringRef Start = Rest;
    Statement &S = Result.Statements.emplace_back();
    if (take("@") && !scalar(S.Guard.emplace()))
      return false;
    S.Mnemonic = word();
    if (S.Mnemonic.empty())
      return false;
    if (take(":")) {
      S.Label = Result.Labels++;
      return !S.Guard &&
             Open.back().Labels.try_emplace(S.Mnemonic, *S.Label).second;
    }
    if (!skipSpace().starts_with(";"))
      do {
        if (!operand(S.Operands.emplace_back()) ||
            (S.Operands.size() == 1 && take("|") &&
             !scalar(S.SecondResult.emplace())))
          return false;
      } while (take(","));
    S.Text = Start.drop_back(Rest.size()).trim();
    return take(";");
  }

  bool operand(Operand &O) {
    if (take("{")) {
      O.Kind = Operand::Vector;
      do {
        if (!scalar(O.Elements.emplace_back()))
          return false;
      } while (take(","));
      return take("}");
    }
    if (!take("["))
      return scalar(O);
    O.Kind = Operand::Address;
    if (!scalar(O.Elements.emplace_back()))
      return false;
    if (Operand Offset; take("+")) {
      if (!scalar(Offset) || Offset.Kind != Operand::Integer)
        return false;
      O.Value = Offset.Value;
    }
    return take("]");
  }

  bool scalar(Operand &O) {
    O.Negated = take("!");
    bool Minus = take("-");
    O.Spelling = word();
    if (O.Spelling.empty())
      return false;
    if (isDigit(O.Spelling[0]) || O.Spelling == "WARP_SZ")
      return !O.Negated && number(O, Minus);
    O.Kind = O.Spelling == "_" ? Operand::Sink : Operand::Name;
    for (const Scope &S : Open)
      if (auto Found = S.Registers.find(O.Spelling);
          Found != S.Registers.end()) {
        O.Kind = Operand::Register;
        O.Value = Found->second;
      }
    return !Minus && (!O.Negated || O.Kind == Operand::Register);
  }

  static bool number(Operand &O, bool Minus) {
    StringRef Digits = O.Spelling == "WARP_SZ" ? "32" : O.Spelling;
    bool IsSingle = Digits.consume_front_insensitive("0f");
    if (IsSingle || Digits.consume_front_insensitive("0d")) {
      O.Kind = IsSingle ? Operand::Single : Operand::Double;
      return !Minus && Digits.size() == (IsSingle ? 8 : 16) &&
             !Digits.getAsInteger(16, O.Value);
    }
    if (double Real = 0; Digits.contains('.')) {
      if (Digits.size() > 64 || Digits.getAsDouble(Real))
        return false;
      O.Kind = Operand::Double;
      O.Value = bit_cast<uint64_t>(Minus ? -Real : Real);
      return true;
    }
    O.Kind = Operand::Integer;
    Digits.consume_back("U");
    if (Digits.getAsInteger(0, O.Value))
      return false;
    O.Value = Minus ? -O.Value : O.Value;
    return true;
  }

  StringRef Rest;
  Passage Result;
  std::vector<Scope> Open{1};
};

} // namespace

std::string
ferry::sim::ptx::unescape(StringRef Text,
                          ArrayRef<std::optional<int64_t>> Immediates) {
  std::string Result;
  while (!Text.empty()) {
    // Labels belong to one passage here, so they need no unique number.
    if (Text.consume_front("${:uid}")) {
      Result += "_";
      continue;
    }
    StringRef After = Text;
    size_t Index = 0;
    bool Braced = After.consume_front("${");
    if ((Braced || After.consume_front("$")) &&
        !After.consumeInteger(10, Index) &&
        (!Braced || After.consume_front("}"))) {
      Result += Index < Immediates.size() && Immediates[Index]
                    ? std::to_string(*Immediates[Index])
                    : "%" + utostr(Index);
      Text = After;
    } else {
      Result += Text[0];
      Text = Text.drop_front(Text.starts_with("$$") ? 2 : 1);
    }
  }
  return Result;
}

Expected<Passage> ferry::sim::ptx::parse(StringRef Text,
                                         ArrayRef<unsigned> Given) {
  return Parser(Text).run(Given);
}
