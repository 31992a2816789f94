//===- ManifestReader.cpp - Read the device's manifests -------------------===//

#include "clang-plugin/annotate/ManifestReader.h"

#include "clang-plugin/support/FatbinPath.h"
#include "llvm-passes/host/StackFrames.h"
#include "llvm-passes/support/FatbinImages.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Object/OffloadBinary.h"

using namespace ferry;
using namespace llvm;

/// With -fgpu-rdc the images come in LLVM's own wrapper instead of a fatbin.
static Expected<std::vector<format::Image>>
readOffloadImages(MemoryBufferRef Wrapper) {
  SmallVector<object::OffloadFile> Files;
  if (Error Failure = object::extractOffloadBinaries(Wrapper, Files))
    return Failure;
  std::vector<format::Image> Images;
  for (const object::OffloadFile &File : Files) {
    const object::OffloadBinary &Binary = *File.getBinary();
    if (Binary.getImageKind() == object::IMG_Bitcode)
      return createStringError("device link-time optimization is not "
                               "supported; build without -foffload-lto");
    format::Image &Image = Images.emplace_back();
    Image.Architecture = smVersionOf(Binary.getArch());
    Image.Bytes = Binary.getImage();
  }
  return Images;
}

Expected<std::vector<ManifestNote>>
ferry::readDeviceManifests(clang::CompilerInstance &CI) {
  clang::CodeGenOptions &Options = CI.getCodeGenOpts();
  bool InFatbin = !fatbinPath(Options).empty();
  std::vector<ManifestNote> Manifests;
  // These replace the manifests only once all have been compared.
  DenseMap<uint32_t, std::string> Measured;
  for (const std::string &Path : InFatbin ? ArrayRef(fatbinPath(Options))
                                          : ArrayRef(Options.OffloadObjects)) {
    auto File = CI.getVirtualFileSystem().getBufferForFile(Path);
    // Clang reports a file that is missing, if it comes to need it.
    if (!File)
      continue;
    Expected<std::vector<format::Image>> Images =
        InFatbin ? readFatbinImages((*File)->getBuffer())
                 : readOffloadImages(**File);
    if (!Images)
      return createFileError(Path, Images.takeError());

    for (const format::Image &Image : *Images) {
      std::vector<std::string> Blobs =
          findBlobs(format::BlobKind::Manifest, Image);
      ManifestNote Note = {Image.Architecture,
                           Blobs.empty() ? "" : Blobs.front()};
      if (!Image.IsPTX)
        measureStackFrames(Measured[Note.Architecture] = Note.Bytes,
                           Image.Bytes);
      auto SameArch = find_if(Manifests, [&](const ManifestNote &Other) {
        return Other.Architecture == Note.Architecture;
      });
      if (SameArch == Manifests.end())
        Manifests.push_back(std::move(Note));
      else if (SameArch->Bytes != Note.Bytes)
        return createStringError(
            "kernels read other host data on one variant of sm_%u than on "
            "another, and a launch cannot tell which it runs; build for one",
            Note.Architecture);
    }
  }
  for (ManifestNote &Note : Manifests)
    if (Measured.contains(Note.Architecture))
      Note.Bytes = Measured[Note.Architecture];
  return Manifests;
}
