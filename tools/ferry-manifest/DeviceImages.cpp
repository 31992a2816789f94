//===- DeviceImages.cpp - Find the device code in a file ------------------===//
//
// A manifest is stored in a cubin or in PTX, but users seldom keep those. They
// have host files, in which the images are wrapped and may be compressed:
//
//   object, library or program   fatbins in .nv_fatbin, one after another
//   object from -fgpu-rdc        LLVM's offload binaries in .llvm.offloading
//   object from -flto            the same, in globals of the host's bitcode
//   archive                      objects
//
//===----------------------------------------------------------------------===//

#include "tools/ferry-manifest/DeviceImages.h"

#include "llvm-passes/support/FatbinImages.h"
#include "runtime/format/FatbinLayout.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Object/OffloadBinary.h"

using namespace ferry;
using namespace llvm;

using ImageList = std::vector<format::Image>;

/// The linker puts the fatbins one after another, with zeros to align them.
static Error addFatbins(StringRef Bytes, ImageList &Images) {
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    Expected<ImageList> Found = readFatbinImages(Bytes);
    if (!Found)
      return Found.takeError();
    llvm::move(*Found, std::back_inserter(Images));
    Bytes = Bytes.drop_front(format::fatbinSize(Bytes.data()));
  }
  return Error::success();
}

/// Reads the offload binary at the start of \p Bytes, and drops it from them.
/// LLVM's own reader trusts the offsets, and so crashes on a damaged file.
static bool consumeOffloadBinary(StringRef &Bytes, format::Image &Image) {
  using object::OffloadBinary;
  OffloadBinary::Header Header;
  if (identify_magic(Bytes) != file_magic::offload_binary ||
      !format::peek(Bytes, Header) ||
      Header.Version != OffloadBinary::Version || Header.Size > Bytes.size())
    return false;
  StringRef Binary = Bytes.take_front(Header.Size);
  Bytes = Bytes.substr(Header.Size);

  OffloadBinary::Entry Entry;
  if (!format::peek(Binary.substr(Header.EntryOffset), Entry))
    return false;
  Image.Bytes = Binary.substr(Entry.ImageOffset, Entry.ImageSize);
  Image.IsPTX = identify_magic(Image.Bytes) == file_magic::unknown;

  StringRef Strings = Binary.substr(Entry.StringOffset);
  for (uint64_t I = 0; I < Entry.NumStrings; ++I) {
    OffloadBinary::StringEntry Pair;
    if (!format::peek(Strings.substr(I * sizeof Pair), Pair))
      return false;
    StringRef Value = Binary.substr(Pair.ValueOffset);
    if (Binary.substr(Pair.KeyOffset).split('\0').first == "arch" &&
        Value.consume_front("sm_"))
      Value.consumeInteger(10, Image.Architecture);
  }
  return Image.Bytes.size() == Entry.ImageSize;
}

static Error addOffloadBinaries(StringRef Bytes, ImageList &Images) {
  while (!(Bytes = Bytes.ltrim('\0')).empty())
    if (!consumeOffloadBinary(Bytes, Images.emplace_back()))
      return createStringError("an offload binary is damaged");
  return Error::success();
}

static Error addSection(StringRef Name, StringRef Bytes, ImageList &Images) {
  if (Name == ".nv_fatbin" || Name == "__nv_relfatbin")
    return addFatbins(Bytes, Images);
  if (Name == ".llvm.offloading")
    return addOffloadBinaries(Bytes, Images);
  return Error::success();
}

static Error unknownKindOfFile() {
  return createStringError(
      "this is no object, library, program, fatbin, cubin or PTX; for device "
      "IR, use opt with -passes='print<ferry-manifest>'");
}

static Error addBitcode(MemoryBufferRef File, ImageList &Images) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> M = getLazyBitcodeModule(File, Context);
  if (!M)
    return M.takeError();
  if ((*M)->getTargetTriple().isNVPTX())
    return unknownKindOfFile();
  for (const GlobalVariable &Global : (*M)->globals())
    if (Global.hasInitializer())
      if (auto *Data = dyn_cast<ConstantDataArray>(Global.getInitializer()))
        if (Error Failure = addSection(Global.getSection(),
                                       Data->getRawDataValues(), Images))
          return Failure;
  return Error::success();
}

static Error addELF(MemoryBufferRef File, ImageList &Images) {
  auto Object = object::ObjectFile::createELFObjectFile(File);
  if (!Object)
    return Object.takeError();
  if (Triple::ArchType Target = (*Object)->getArch();
      Target == Triple::nvptx || Target == Triple::nvptx64) {
    Images.push_back({0, /*IsPTX=*/false, File.getBuffer().str()});
    return Error::success();
  }
  for (object::SectionRef Section : (*Object)->sections()) {
    Expected<StringRef> Name = Section.getName();
    if (!Name)
      return Name.takeError();
    Expected<StringRef> Bytes = Section.getContents();
    if (!Bytes)
      return Bytes.takeError();
    if (Error Failure = addSection(*Name, *Bytes, Images))
      return Failure;
  }
  return Error::success();
}

static bool isELF(StringRef Bytes) { return Bytes.starts_with("\177ELF"); }

static Error addArchive(MemoryBufferRef File, ImageList &Images) {
  auto Archive = object::Archive::create(File);
  if (!Archive)
    return Archive.takeError();
  auto AddMember = [&](const object::Archive::Child &Member) -> Error {
    Expected<StringRef> Bytes = Member.getBuffer();
    if (!Bytes)
      return Bytes.takeError();
    // A thin archive's members are files of their own.
    if (!(*Archive)->isThin() &&
        Bytes->size() > File.getBufferSize() - Member.getDataOffset())
      return createStringError("the archive is truncated");
    bool IsBitcode = identify_magic(*Bytes) == file_magic::bitcode;
    if (!IsBitcode && !isELF(*Bytes))
      return Error::success();
    // A member is aligned only to 2 bytes, which is too little for ELF.
    return findDeviceImages(*MemoryBuffer::getMemBufferCopy(*Bytes), Images);
  };
  Error Damage = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Damage))
    if (Error Failure = AddMember(Member))
      return joinErrors(
          std::move(Damage),
          createFileError(expectedToOptional(Member.getName()).value_or("?"),
                          std::move(Failure)));
  return Damage;
}

Error ferry::findDeviceImages(MemoryBufferRef File, ImageList &Images) {
  StringRef Bytes = File.getBuffer();
  if (isELF(Bytes))
    return addELF(File, Images);
  switch (identify_magic(Bytes)) {
  case file_magic::archive:
    return addArchive(File, Images);
  case file_magic::bitcode:
    return addBitcode(File, Images);
  case file_magic::cuda_fatbinary:
    return addFatbins(Bytes, Images);
  case file_magic::offload_binary:
    return addOffloadBinaries(Bytes, Images);
  default:
    break;
  }
  if (!Bytes.contains("\n.target sm_"))
    return unknownKindOfFile();
  Images.push_back({0, /*IsPTX=*/true, Bytes.str()});
  return Error::success();
}
