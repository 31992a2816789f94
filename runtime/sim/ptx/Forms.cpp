//===- Forms.cpp - Match a mnemonic with the table ------------------------===//

#include "runtime/sim/ptx/Forms.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <mutex>

using namespace ferry::sim;
using namespace ferry::sim::ptx;
using namespace llvm;

namespace {

constexpr DataType DataTypes[] = {{"pred", 1},
                                  {"b8", 8},
                                  {"b16", 16},
                                  {"b32", 32},
                                  {"b64", 64},
                                  {"b128", 128},
                                  {"u8", 8},
                                  {"u16", 16},
                                  {"u32", 32},
                                  {"u64", 64},
                                  {"s8", 8},
                                  {"s16", 16},
                                  {"s32", 32},
                                  {"s64", 64},
                                  {"u16x2", 16, 2},
                                  {"s16x2", 16, 2},
                                  {"f16", 16, 1, &F16},
                                  {"f16x2", 16, 2, &F16},
                                  {"bf16", 16, 1, &BF16},
                                  {"bf16x2", 16, 2, &BF16},
                                  {"f32", 32, 1, &F32},
                                  {"f64", 64, 1, &F64},
                                  {"tf32", 32, 1, &TF32},
                                  {"e4m3x2", 8, 2, &E4M3},
                                  {"e5m2x2", 8, 2, &E5M2}};

template <class T> using Named = std::pair<StringLiteral, T>;

constexpr Named<StringLiteral> Sets[] = {
    {"<bits>", "b16|b32|b64"},
    {"<int>", "u16|u32|u64|s16|s32|s64"},
    {"<long>", "u32|u64|s32|s64"},
    {"<any-int>", "u8|s8|<int>"},
    {"<narrow>", "b8|b16|b32|u8|u16|u32|s8|s16|s32|f32"},
    {"<wide>", "b64|u64|s64|f64"},
    {"<round>", "rn|rz|rm|rp"},
    {"<whole>", "rni|rzi|rmi|rpi"},
    {"<order>", "eq|ne|lt|le|gt|ge"},
    {"<float-order>", "<order>|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"<logic>", "and|or|xor"},
    {"<scope>", "cta|cluster|gpu|sys"},
    {"<own>", "shared|shared::cta"},
    {"<shared>", "<own>|shared::cluster"},
    {"<space>", "global|<shared>"},
    {"<semantics>", "relaxed|acquire|release|acq_rel"},
    {"<evict>", "L1::evict_normal|L1::evict_first|L1::evict_last|"
                "L1::evict_unchanged|L1::no_allocate"},
    {"<prefetch>", "L2::64B|L2::128B|L2::256B"}};

constexpr Named<unsigned> StateSpaces[] = {
    {"global", NVPTXAS::ADDRESS_SPACE_GLOBAL},
    {"shared", NVPTXAS::ADDRESS_SPACE_SHARED},
    {"shared::cta", NVPTXAS::ADDRESS_SPACE_SHARED},
    // A cluster has one block.
    {"shared::cluster", NVPTXAS::ADDRESS_SPACE_SHARED},
    {"const", NVPTXAS::ADDRESS_SPACE_CONST},
    {"local", NVPTXAS::ADDRESS_SPACE_LOCAL}};

constexpr Named<Rounding> Roundings[] = {{"rn", Rounding::Nearest},
                                         {"rna", Rounding::NearestAway},
                                         {"rz", Rounding::Zero},
                                         {"rm", Rounding::Down},
                                         {"rp", Rounding::Up}};

template <class T, size_t Size>
const T *lookUp(const Named<T> (&Table)[Size], StringRef Name) {
  for (const Named<T> &Entry : Table)
    if (Entry.first == Name)
      return &Entry.second;
  return nullptr;
}

bool isAmong(StringRef Word, StringRef Group) {
  return any_of(split(Group.trim("[]"), '|'), [&](StringRef Choice) {
    return Choice[0] == '<' ? isAmong(Word, *lookUp(Sets, Choice))
                            : Choice == Word;
  });
}

bool matches(ArrayRef<StringRef> Words, StringRef Pattern) {
  auto [Opcodes, Rest] = Pattern.split(' ');
  if (!isAmong(Words[0], Opcodes))
    return false;
  // A group is emptied when a word has taken it.
  SmallVector<StringRef> Groups;
  SplitString(Rest, Groups);
  StringRef *AfterType = Groups.begin(), *AfterSpace = Groups.begin();
  for (StringRef Word : Words.drop_front()) {
    StringRef *Anywhere = Groups.begin();
    StringRef *&Next = findType(Word)              ? AfterType
                       : lookUp(StateSpaces, Word) ? AfterSpace
                                                   : Anywhere;
    Next = std::find_if(Next, Groups.end(), [&](StringRef Group) {
      return !Group.empty() && isAmong(Word, Group);
    });
    if (Next == Groups.end())
      return false;
    *Next = "";
  }
  return all_of(Groups, [](StringRef G) { return G.empty() || G[0] == '['; });
}

const Row *findRow(ArrayRef<StringRef> Words) {
  for (ArrayRef<Row> Rows :
       {integerRows(), floatRows(), comparisonRows(), bitRows(), memoryRows(),
        threadRows(), asyncRows()})
    for (const Row &R : Rows)
      if (matches(Words, R.Pattern))
        return &R;
  return nullptr;
}

} // namespace

const DataType *ptx::findType(StringRef Name) {
  const DataType *Found =
      find_if(DataTypes, [&](const DataType &T) { return T.Name == Name; });
  return Found == std::end(DataTypes) ? nullptr : Found;
}

const Form *ptx::findForm(StringRef Mnemonic) {
  static std::mutex Lock;
  // Kernels may still run while the process exits.
  static StringMap<Form> &Known = *new StringMap<Form>;
  std::lock_guard Guard(Lock);
  auto [Entry, IsNew] = Known.try_emplace(Mnemonic);
  Form &F = Entry->second;
  if (!IsNew)
    return &F;
  SmallVector<StringRef> Words;
  Entry->first().split(Words, '.');
  F.Rule = findRow(Words);
  if (!F.Rule) {
    Known.erase(Entry);
    return nullptr;
  }
  F.Opcode = Words[0];
  for (StringRef Word : drop_begin(Words)) {
    if (const DataType *Type = findType(Word)) {
      F.Types.push_back(Type);
      continue;
    }
    F.Modifiers.push_back(Word);
    if (const unsigned *Space = lookUp(StateSpaces, Word))
      F.Spaces.push_back(*Space);
    if (const Rounding *Mode = lookUp(Roundings, Word.rtrim('i'))) {
      F.Mode = *Mode;
      F.ToInteger = Word.back() == 'i';
    }
  }
  return &F;
}
