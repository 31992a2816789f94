//===- StackFrames.cpp - The real frames in a cubin -----------------------===//
//
// Only ptxas knows how many registers a function saves and spills. It says so
// in .debug_frame, with or without -g. The frame sizes in .nv.info are of no
// use: without -fgpu-rdc, a function has that of its kernel there.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/StackFrames.h"

#include "runtime/format/Manifest.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/DebugInfo/DWARF/DWARFDataExtractor.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugFrame.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace ferry;
using namespace llvm;
using namespace llvm::object;

/// The largest distance from the stack pointer to the caller's frame.
static uint64_t frameSize(const dwarf::FDE &Function) {
  uint64_t Size = 0;
  for (const dwarf::CFIProgram::Instruction &Rule : Function.cfis())
    if (Rule.Opcode == dwarf::DW_CFA_def_cfa ||
        Rule.Opcode == dwarf::DW_CFA_def_cfa_offset)
      Size = std::max(Size, Rule.Ops.back());
  return Size;
}

/// The frame of each function, by its name in PTX.
static Expected<StringMap<uint64_t>> readFrames(StringRef Bytes) {
  Expected<ELF64LEObjectFile> Cubin =
      ELF64LEObjectFile::create(MemoryBufferRef(Bytes, "cubin"));
  if (!Cubin)
    return Cubin.takeError();
  StringRef Contents;
  DenseMap<uint64_t, ELFSymbolRef> RelocatedAt;
  for (SectionRef Section : Cubin->sections()) {
    StringRef Name = expectedToOptional(Section.getName()).value_or("");
    if (Name == ".debug_frame")
      Contents = expectedToOptional(Section.getContents()).value_or("");
    if (Name == ".rel.debug_frame" || Name == ".rela.debug_frame")
      for (RelocationRef Each : Section.relocations())
        if (Each.getSymbol() != Cubin->symbol_end())
          RelocatedAt.try_emplace(Each.getOffset(), *Each.getSymbol());
  }
  DWARFDebugFrame Entries(Triple::nvptx64);
  if (Error Failure = Entries.parse(DWARFDataExtractor(
          Contents, /*IsLittleEndian=*/true, /*AddressSize=*/8)))
    return Failure;

  // By section and offset.
  DenseMap<std::pair<unsigned, uint64_t>, uint64_t> SizeAt;
  auto RawSymbol = [&](ELFSymbolRef Symbol) {
    return *cantFail(Cubin->getSymbol(Symbol.getRawDataRefImpl()));
  };
  // In 64-bit DWARF, a length and a link come before the function's address.
  constexpr uint64_t AddressField = 20;
  for (const dwarf::FrameEntry &Entry : Entries) {
    const auto *Function = dyn_cast<dwarf::FDE>(&Entry);
    auto Base = RelocatedAt.find(Entry.getOffset() + AddressField);
    if (Function && Base != RelocatedAt.end())
      SizeAt[{RawSymbol(Base->second).st_shndx,
              Function->getInitialLocation()}] = frameSize(*Function);
  }

  StringMap<uint64_t> Sizes;
  for (ELFSymbolRef Symbol : Cubin->symbols()) {
    auto Raw = RawSymbol(Symbol);
    auto Known = SizeAt.find({Raw.st_shndx, Raw.st_value});
    if (Raw.getType() != ELF::STT_FUNC || Known == SizeAt.end())
      continue;
    // A kernel in the section .text.k has its own copy of f, named $k$f.
    StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    if (auto Section = expectedToOptional(Symbol.getSection()))
      if (auto Kernel = expectedToOptional((*Section)->getName());
          Kernel && Kernel->consume_front(".text."))
        Name.consume_front(("$" + *Kernel + "$").str());
    Sizes[Name] = std::max(Sizes[Name], Known->second);
  }
  return Sizes;
}

void ferry::measureStackFrames(std::string &Manifest, StringRef Cubin) {
  format::Manifest Decoded;
  if (std::string Ignored;
      !format::decode(Manifest, Decoded, Ignored) || Decoded.Frames.empty())
    return;
  std::optional<StringMap<uint64_t>> Sizes =
      expectedToOptional(readFrames(Cubin));
  if (!Sizes || Sizes->empty())
    return;
  // A function that is missing has been inlined.
  for (format::StackFrame &Frame : Decoded.Frames)
    Frame.Size = Sizes->lookup(Frame.Symbol);
  Manifest = format::encode(Decoded);
}
