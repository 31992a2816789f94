//===- Specializer.cpp - Keep what variants are compiled from -------------===//
//
// The last step of ferry-globals. A kernel that reads marked values gets a
// format::Specialization in the manifest, with its IR. The module's own code
// stays as it is, and runs whenever there is no variant.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/specialize/Specializer.h"

#include "llvm-passes/specialize/ExtractKernel.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace ferry;
using namespace llvm;

Specializer::Specializer(Module &M, const Annotations &Notes,
                         format::Manifest &Manifest)
    : M(M), Notes(Notes), Manifest(Manifest), Finder(Notes.Types),
      HasMarks(any_of(Notes.Globals,
                      [](const GlobalNote &G) { return G.Info.Specialize; }) ||
               any_of(Notes.Types,
                      [](const format::Type &T) {
                        return any_of(T.Fields,
                                      std::mem_fn(&format::Field::Specialize));
                      }) ||
               any_of(Notes.Kernels, [](const KernelNote &K) {
                 return any_of(K.Arguments,
                               std::mem_fn(&format::Argument::Specialize));
               })) {}

template <class Remark>
static void remark(const FinishedKernel &Kernel, const Twine &Text) {
  LLVMContext &Context = Kernel.Code->getContext();
  Context.diagnose(Remark("ferry", "Specialize",
                          locate(Context, Kernel.Plan->Place),
                          &Kernel.Code->getEntryBlock())
                   << ("kernel '" + Kernel.Plan->Name + "' " + Text).str());
}

/// The program may run in another folder.
static std::string absolute(StringRef Path) {
  SmallString<0> Whole(Path);
  if (!Path.empty())
    (void)sys::fs::make_absolute(Whole);
  return Whole.str().str();
}

/// ptxas does not optimize code that has more than line directives.
static bool keepsLines(const Module &M, const ModuleNote &Options) {
  return Options.EmbedBitcode ||
         (!Options.LocationsOnly && !Options.BackEnd.UsesLibNVVM &&
          all_of(M.debug_compile_units(), [](const DICompileUnit *Unit) {
            return Unit->isDebugDirectivesOnly();
          }));
}

void Specializer::add(const FinishedKernel &Kernel, uint32_t Number) {
  if (!HasMarks)
    return;
  const format::Kernel &Plan = *Kernel.Plan;
  MarkedData Data =
      Finder.find(*Kernel.Code, Plan, Kernel.Variables, MarkFinder::Marked);
  for (const auto &[Name, Reason] : Data.Missed)
    remark<OptimizationRemarkMissed>(Kernel, "is not specialized for '" + Name +
                                                 "', because " + Reason);
  if (Data.Values.empty())
    return;

  SmallVector<GlobalVariable *> SetUp;
  if (Plan.Recurses)
    SetUp.push_back(setUpVariable(M, format::StackFloorVariable));
  if (Plan.WritesLog)
    SetUp.push_back(setUpVariable(M, format::ErrorLogVariable));
  ExtractedKernel Copy =
      extractKernel(*Kernel.Code, Kernel.Callees, SetUp, Notes);
  findReads(*Copy.Kernel, Data);
  format::Specialization Added;
  MapVector<StringRef, uint64_t> Sizes;
  for (const MarkedValue &Each : Data.Values)
    for (format::KnownValue &Run : splitReads(Each)) {
      Sizes[Each.Whole.Name] += Run.Size;
      Added.Values.push_back(std::move(Run));
    }
  if (Added.Values.empty())
    return;
  if (!Plan.Calls.empty())
    Copy.Obstacle = "with -fgpu-rdc it may call into other files";
  if (Copy.Obstacle)
    return report(DS_Warning,
                  {{Kernel.Code, locate(M.getContext(), Plan.Place)}},
                  "kernel '" + Plan.Name + "' is not specialized for '" +
                      Added.Values.front().Name + "', because " + Copy.Obstacle,
                  "avoid that in this kernel; as it is, the value stays live");
  for (auto [Name, Size] : Sizes)
    remark<OptimizationRemark>(Kernel, "is specialized for '" + Name +
                                           "': " + Twine(Size) + " bytes");

  for (auto [Original, Shared] : Copy.Shared) {
    Symbols.insert(Original);
    const std::string Index =
        std::to_string(find(Symbols, Original) - Symbols.begin());
    if (auto *F = dyn_cast<Function>(Shared))
      F->addFnAttr(SymbolAttribute, Index);
    else
      cast<GlobalVariable>(Shared)->addAttribute(SymbolAttribute, Index);
  }
  if (!keepsLines(M, Notes.Module))
    StripDebugInfo(*Copy.IR);
  const std::string Bitcode = bitcodeOf(*Copy.IR);
  SmallVector<uint8_t, 0> Packed;
  compression::zlib::compress(arrayRefFromStringRef(Bitcode), Packed);
  Added.Bitcode = toStringRef(Packed);
  Added.BitcodeSize = Bitcode.size();
  Added.Pointers = std::move(Data.Pointers);
  Added.Options = Notes.Module.BackEnd;
  Added.Options.Libdevice = absolute(Notes.Module.Libdevice);
  Added.Options.LibNVVM = absolute(Added.Options.LibNVVM);
  Added.Digest = toHex(BLAKE3::hash(arrayRefFromStringRef(encode(Added))));
  Added.Kernel = Number;
  Manifest.Specializations.push_back(std::move(Added));
}

void Specializer::finish() {
  if (Symbols.empty())
    return;
  // With -fgpu-rdc, the name must differ from that in each other file.
  std::string Names;
  for (const format::Specialization &Each : Manifest.Specializations)
    Names += Manifest.Kernels[Each.Kernel].Symbol + Each.Digest;
  SmallVector<Constant *> Addresses;
  for (GlobalObject *Symbol : Symbols)
    Addresses.push_back(ConstantExpr::getPointerBitCastOrAddrSpaceCast(
        Symbol, PointerType::getUnqual(M.getContext())));
  Manifest.SymbolKernel = SymbolKernelPrefix + utohexstr(xxh3_64bits(Names));
  Manifest.SymbolCount = Symbols.size();
  addAddressKernel(M, Manifest.SymbolKernel, Addresses);
}
