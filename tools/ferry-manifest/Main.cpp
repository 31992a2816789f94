//===- Main.cpp - The program ferry-manifest ------------------------------===//

#include "llvm-passes/capture/ManifestPrinter.h"
#include "tools/ferry-manifest/DeviceImages.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace ferry;
using namespace llvm;

static constexpr const char *Usage =
    "usage: ferry-manifest FILE...\n\n"
    "Prints what each kernel in FILE reads from the host, and how a launch\n"
    "passes it. FILE is an object, a library, a program, a fatbin, a cubin or\n"
    "PTX, or - for standard input.\n\n"
    "  --help     Print this text.\n"
    "  --version  Print Ferry's version.\n";

static Error printFile(StringRef Path) {
  auto File = MemoryBuffer::getFileOrSTDIN(Path);
  if (!File)
    return errorCodeToError(File.getError());
  std::vector<format::Image> Images;
  if (Error Failure = findDeviceImages(**File, Images))
    return Failure;
  if (Images.empty())
    return createStringError("the file holds no device code");

  // A cubin and the PTX that it was made from hold the same manifest.
  std::vector<std::pair<uint32_t, std::string>> Printed;
  for (const format::Image &Image : Images) {
    for (std::string &Bytes : findBlobs(format::BlobKind::Manifest, Image)) {
      std::pair Entry(Image.Architecture, std::move(Bytes));
      if (is_contained(Printed, Entry))
        continue;
      format::Manifest Manifest;
      if (std::string Reason; !format::decode(Entry.second, Manifest, Reason))
        return createStringError(Reason);
      outs() << "manifest in " << Path;
      if (Image.Architecture)
        outs() << " for sm_" << Image.Architecture;
      outs() << ":\n";
      printManifest(outs(), Manifest);
      Printed.push_back(std::move(Entry));
    }
  }
  if (Printed.empty())
    return createStringError(
        "the device code holds no intact manifest; only code that was compiled "
        "with Ferry and reads host data has one");
  return Error::success();
}

int main(int Count, char **Words) {
  ArrayRef<char *> Arguments(Words + 1, Words + Count);
  for (StringRef Word : Arguments) {
    if (Word == "--help" || Word == "-h") {
      outs() << Usage;
      return 0;
    }
    if (Word == "--version") {
      outs() << "ferry-manifest " FERRY_VERSION "\n";
      return 0;
    }
    if (Word.starts_with("-") && Word != "-") {
      errs() << "error: unknown option '" << Word << "'\n" << Usage;
      return 1;
    }
  }
  if (Arguments.empty()) {
    errs() << Usage;
    return 1;
  }

  int Status = 0;
  for (StringRef Path : Arguments) {
    if (Error Failure = printFile(Path)) {
      outs().flush();
      errs() << "error: " << Path << ": " << toString(std::move(Failure))
             << '\n';
      Status = 1;
    }
  }
  return Status;
}
