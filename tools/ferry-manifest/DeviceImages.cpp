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

static Error addOffloadBinaries(MemoryBufferRef File, ImageList &Images) {
  SmallVector<object::OffloadFile> Binaries;
  if (Error Failure = object::extractOffloadBinaries(File, Binaries))
    return Failure;
  for (const object::OffloadFile &Each : Binaries) {
    format::Image &Image = Images.emplace_back();
    StringRef Architecture = Each.getBinary()->getArch();
    if (Architecture.consume_front("sm_"))
      Architecture.consumeInteger(10, Image.Architecture);
    Image.Bytes = Each.getBinary()->getImage();
    Image.IsPTX = identify_magic(Image.Bytes) == file_magic::unknown;
  }
  return Error::success();
}

static bool holdsFatbins(StringRef Section) {
  return Section == ".nv_fatbin" || Section == "__nv_relfatbin";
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
    if (holdsFatbins(Global.getSection()) && Global.hasInitializer())
      if (auto *Data = dyn_cast<ConstantDataArray>(Global.getInitializer()))
        if (Error Failure = addFatbins(Data->getRawDataValues(), Images))
          return Failure;
  return addOffloadBinaries(File, Images);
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
    if (!holdsFatbins(*Name))
      continue;
    Expected<StringRef> Bytes = Section.getContents();
    if (!Bytes)
      return Bytes.takeError();
    if (Error Failure = addFatbins(*Bytes, Images))
      return Failure;
  }
  return addOffloadBinaries(File, Images);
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
    bool IsBitcode = identify_magic(*Bytes) == file_magic::bitcode;
    if (!IsBitcode && !isELF(*Bytes))
      return Error::success();
    // A member is aligned only to 2 bytes, which is too little for ELF.
    return findDeviceImages(*MemoryBuffer::getMemBufferCopy(*Bytes), Images);
  };
  Error Damage = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Damage))
    if (Error Failure = AddMember(Member))
      return joinErrors(std::move(Damage), std::move(Failure));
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
    return addOffloadBinaries(File, Images);
  default:
    break;
  }
  if (!Bytes.contains("\n.target sm_"))
    return unknownKindOfFile();
  Images.push_back({0, /*IsPTX=*/true, Bytes.str()});
  return Error::success();
}
