//===- Intrinsics.cpp - The PTX that an intrinsic stands for --------------===//
//
// An intrinsic's name has the modifiers and the type of its instruction, so
// llvm.nvvm.fmin.ftz.f becomes `min.ftz.f32 %0, %1, %2;`. A modifier that is
// not known here reaches the table of instructions, which refuses it.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/ptx/Intrinsics.h"

#include "runtime/sim/ptx/Forms.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace ferry::sim;
using namespace llvm;

namespace {

/// The first rule whose words start the name applies. In the instruction, `*`
/// is the rest of the name and `#` repeats the type. An instruction without
/// operands takes the result and the arguments in order.
constexpr struct {
  StringLiteral Start, Instruction;
} Rules[] = {
    {"add", "add*"},
    {"mul", "mul*"},
    {"fma", "fma*"},
    {"div.full", "div.full*.f32"},
    {"div", "div*"},
    {"rcp", "rcp*"},
    {"sqrt.f", "sqrt.rn*.f32"},
    {"sqrt", "sqrt*"},
    {"rsqrt", "rsqrt*"},
    {"sin", "sin*"},
    {"cos", "cos*"},
    {"ex2", "ex2*"},
    {"lg2", "lg2*"},
    {"fabs", "abs*"},
    {"neg", "neg*"},
    {"fmin", "min*"},
    {"fmax", "max*"},
    {"floor", "cvt.rmi*#"},
    {"ceil", "cvt.rpi*#"},
    {"trunc", "cvt.rzi*#"},
    {"round", "cvt.rni*#"},
    {"saturate", "cvt.sat*#"},
    {"d2i.lo", "mov.b64* {%0, _}, %1"},
    {"d2i.hi", "mov.b64* {_, %0}, %1"},
    {"lohi.i2d", "mov.b64* %0, {%1, %2}"},
    {"ff.to.e4m3x2", "cvt.satfinite*.e4m3x2.f32"},
    {"ff.to.e5m2x2", "cvt.satfinite*.e5m2x2.f32"},
    {"f16x2.to.e4m3x2", "cvt.satfinite*.e4m3x2.f16x2"},
    {"f16x2.to.e5m2x2", "cvt.satfinite*.e5m2x2.f16x2"},
    {"e4m3x2.to.f16x2", "cvt*.f16x2.e4m3x2"},
    {"e5m2x2.to.f16x2", "cvt*.f16x2.e5m2x2"},
    {"mulhi", "mul.hi*"},
    {"mul24", "mul24.lo*"},
    {"sad", "sad*"},
    {"fns", "fns.b32*"},
    {"prmt", "prmt.b32*"},
    {"mbarrier.init", "mbarrier.init*.b64 [%0], %1"},
    {"mbarrier.inval", "mbarrier.inval*.b64 [%0]"},
    {"mbarrier.arrive.drop.noComplete",
     "mbarrier.arrive_drop.noComplete*.b64 %0, [%1], %2"},
    {"mbarrier.arrive.drop", "mbarrier.arrive_drop*.b64 %0, [%1]"},
    {"mbarrier.arrive.noComplete",
     "mbarrier.arrive.noComplete*.b64 %0, [%1], %2"},
    {"mbarrier.arrive", "mbarrier.arrive*.b64 %0, [%1]"},
    {"mbarrier.test.wait", "mbarrier.test_wait*.b64 %0, [%1], %2"},
    {"mbarrier.pending.count", "mbarrier.pending_count*.b64"},
    {"cp.async.mbarrier.arrive", "cp.async.mbarrier.arrive*.b64 [%0]"},
    {"cp.async.commit.group", "cp.async.commit_group*"},
    {"cp.async.wait.group", "cp.async.wait_group*"},
    {"cp.async.wait.all", "cp.async.wait_all*"},
    {"fence.sc.cluster", "fence.sc.cluster*"},
};

std::string wordInPTX(StringRef Word) {
  return "." + StringSwitch<StringRef>(Word)
                   .Cases({"f", "ff"}, "f32")
                   .Case("d", "f64")
                   .Case("h", "f16")
                   .Case("v2f16", "f16x2")
                   .Case("v2bf16", "bf16x2")
                   .Case("s", "s16")
                   .Case("us", "u16")
                   .Case("i", "s32")
                   .Case("ui", "u32")
                   .Case("ll", "s64")
                   .Case("ull", "u64")
                   .Case("nan", "NaN")
                   .Default(Word)
                   .str();
}

std::string fillIn(StringRef Instruction, StringRef Rest) {
  std::string Words, Last, Text;
  for (StringRef Word : split(Rest, '.'))
    if (!Word.empty())
      Words += Last = wordInPTX(Word);
  for (char Letter : Instruction)
    Text += Letter == '*' ? Words : Letter == '#' ? Last : std::string{Letter};
  return Text;
}

/// For a name such as f2ui.rz.ftz.
std::string conversionFor(StringRef Name) {
  auto [Types, Rest] = Name.split('.');
  std::string From = wordInPTX(Types.split('2').first),
              To = wordInPTX(Types.split('2').second);
  const ptx::DataType *Result = ptx::findType(To.substr(1));
  if (!Result || !ptx::findType(From.substr(1)))
    return "";
  auto [Mode, Others] = Rest.split('.');
  return fillIn(
      ("cvt." + Mode + (Result->Format ? "*" : "i*") + To + From).str(),
      Others);
}

std::string findInstruction(StringRef Name) {
  for (const auto &Rule : Rules)
    if (StringRef Rest = Name;
        Rest.consume_front(Rule.Start) && (Rest.empty() || Rest.front() == '.'))
      return fillIn(Rule.Instruction, Rest);
  // The name ends with the size, and with .s if the source has its own.
  if (Name.starts_with("cp.async.ca.") || Name.starts_with("cp.async.cg.")) {
    StringRef Last = Name.consume_back(".s") ? ", %2" : "";
    auto [Mnemonic, Size] = Name.rsplit('.');
    return (Mnemonic + " [%0], [%1], " + Size + Last).str();
  }
  return conversionFor(Name);
}

} // namespace

std::string ptx::instructionFor(StringRef Name, unsigned Operands) {
  std::string Text = findInstruction(Name);
  if (Text.empty())
    return Text;
  if (!StringRef(Text).contains(' '))
    for (unsigned I = 0; I < Operands; ++I)
      Text += (I ? ", %" : " %") + utostr(I);
  return Text + ";";
}
