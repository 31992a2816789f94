//===- MachineCode.cpp - A kernel's SASS and resources --------------------===//

#include "tools/session/MachineCode.h"

#include "llvm-passes/nvvm/toolkit/Assembler.h"
#include "llvm-passes/support/Diagnostics.h"
#include "tools/session/run/KernelNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <cuda_runtime_api.h>

#include <cuda_occupancy.h>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

namespace {
struct Resources {
  int Registers, Barriers, Shared, Stack, SpillStores, SpillLoads;
  /// From __launch_bounds__.
  int MostThreads = INT_MAX;
};
} // namespace

/// The number that stands before \p Unit in \p Text, or 0.
static int numberBefore(StringRef Text, StringRef Unit) {
  int Number = 0;
  if (size_t At = Text.find(Unit); At != StringRef::npos)
    (void)Text.take_front(At).rsplit(' ').second.getAsInteger(10, Number);
  return Number;
}

/// \p Log is that of ptxas -v.
static Resources resourcesOf(StringRef Symbol, StringRef Log, StringRef PTX) {
  StringRef Own = Log.split(("entry function '" + Symbol + "'").str())
                      .second.split("entry function")
                      .first;
  Resources Used = {numberBefore(Own, " registers"),
                    numberBefore(Own, " barriers"),
                    numberBefore(Own, " bytes smem"),
                    numberBefore(Own, " bytes stack frame"),
                    numberBefore(Own, " bytes spill stores"),
                    numberBefore(Own, " bytes spill loads")};
  // A declaration of the kernel may come before its definition.
  StringRef Heading =
      PTX.rsplit((".entry " + Symbol + "(").str()).second.split('{').first;
  (void)Heading.split(".maxntid")
      .second.ltrim()
      .consumeInteger(10, Used.MostThreads);
  return Used;
}

static Expected<cudaOccDeviceProp> propertiesOf(Program &Target) {
  Expected<std::vector<int>> Read = Target.query(ReadAttributes{
      {cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxThreadsPerMultiProcessor,
       cudaDevAttrMaxRegistersPerBlock,
       cudaDevAttrMaxRegistersPerMultiprocessor, cudaDevAttrWarpSize,
       cudaDevAttrMaxSharedMemoryPerBlock,
       cudaDevAttrMaxSharedMemoryPerMultiprocessor,
       cudaDevAttrMultiProcessorCount, cudaDevAttrMaxSharedMemoryPerBlockOptin,
       cudaDevAttrReservedSharedMemoryPerBlock}});
  if (!Read)
    return Read.takeError();
  cudaOccDeviceProp Made;
  Made.computeMajor = int(Target.architecture() / 10);
  Made.computeMinor = int(Target.architecture() % 10);
  auto Next = Read->begin();
  auto Fill = [&](auto &...Members) { ((Members = *Next++), ...); };
  Fill(Made.maxThreadsPerBlock, Made.maxThreadsPerMultiprocessor,
       Made.regsPerBlock, Made.regsPerMultiprocessor, Made.warpSize,
       Made.sharedMemPerBlock, Made.sharedMemPerMultiprocessor, Made.numSms,
       Made.sharedMemPerBlockOptin, Made.reservedSharedMemPerBlock);
  return Made;
}

/// For each usual size of a block, without dynamic shared memory.
static std::string occupancyOf(const Resources &Used,
                               const cudaOccDeviceProp &Device) {
  cudaOccFuncAttributes Kernel;
  Kernel.maxThreadsPerBlock = Used.MostThreads;
  Kernel.numRegs = Used.Registers;
  Kernel.sharedSizeBytes = Used.Shared;
  Kernel.numBlockBarriers = std::max(Used.Barriers, 1);
  cudaOccDeviceState Default;
  SmallVector<std::string> Entries;
  for (int Threads = Device.warpSize;
       Threads &&
       Threads <= std::min(Device.maxThreadsPerBlock, Used.MostThreads);
       Threads *= 2) {
    cudaOccResult Result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&Result, &Device, &Kernel,
                                                &Default, Threads, 0))
      return "unknown";
    Entries.push_back(
        formatv("{}: {}%", Threads,
                100 * Result.activeBlocksPerMultiprocessor * Threads /
                    Device.maxThreadsPerMultiprocessor));
  }
  return join(Entries, ", ");
}

/// nvdisasm reads and writes only files.
static Expected<std::string> disassemble(StringRef Cubin,
                                         const nvvm::Toolkit &Tools) {
  std::string Tool =
      expectedToOptional(Tools.find("bin/nvdisasm")).value_or("");
  if (ErrorOr<std::string> OnPath = sys::findProgramByName("nvdisasm");
      Tool.empty() && OnPath)
    Tool = *OnPath;
  if (Tool.empty())
    return createStringError("nvdisasm is neither in the toolkit nor on PATH");
  SmallString<0> In, Out;
  if (std::error_code Problem =
          sys::fs::createTemporaryFile("ferry", "cubin", In))
    return errorCodeToError(Problem);
  FileRemover RemoveIn(In);
  if (std::error_code Problem =
          sys::fs::createTemporaryFile("ferry", "sass", Out))
    return errorCodeToError(Problem);
  FileRemover RemoveOut(Out);
  if (Error Failure = writeToOutput(In, [&](raw_ostream &File) {
        File << Cubin;
        return Error::success();
      }))
    return Failure;
  int Status =
      sys::ExecuteAndWait(Tool, {Tool, "--print-code", In}, std::nullopt,
                          {StringRef(), Out.str(), Out.str()});
  auto Text = MemoryBuffer::getFile(Out);
  if (!Text)
    return errorCodeToError(Text.getError());
  if (Status)
    return createStringError("nvdisasm failed: " + (*Text)->getBuffer().trim());
  return (*Text)->getBuffer().str();
}

/// The instructions and labels in the section of \p Symbol.
static std::string sectionOf(StringRef Symbol, StringRef Listing) {
  std::string Code;
  for (StringRef Line : split(Listing.split(("\n.text." + Symbol + ":\n").str())
                                  .second.split("//------")
                                  .first,
                              '\n'))
    if (Line.trim().starts_with("/*") || Line.ends_with(":"))
      (Code += Line.rtrim()) += '\n';
  return Code;
}

Expected<std::string> repl::describeMachineCode(StringRef PTX,
                                                ArrayRef<std::string> Symbols,
                                                const nvvm::Toolkit &Tools,
                                                Program &Target) {
  std::string Log, Text;
  Expected<std::string> Cubin = nvvm::assemble(
      Tools, PTX,
      {"-arch=sm_" + std::to_string(Target.architecture()), "-Xptxas=-v"}, Log);
  if (!Cubin)
    return Cubin.takeError();
  Expected<cudaOccDeviceProp> Device = propertiesOf(Target);
  if (!Device)
    return Device.takeError();
  std::string Listing,
      Problem = toString(disassemble(*Cubin, Tools).moveInto(Listing));
  if (!Problem.empty())
    Text = "There is no SASS to show: " + Problem + "\n";
  for (const std::string &Symbol : Symbols) {
    // A kernel's code has moved to its carrier, if it has one.
    if (any_of(Symbols, [&](const std::string &Other) {
          return Other != Symbol && withoutCarrier(Other) == Symbol;
        }))
      continue;
    Resources Used = resourcesOf(Symbol, Log, PTX);
    Text += sectionOf(Symbol, Listing);
    Text += formatv("{} for sm_{}\n"
                    "  registers: {}\n"
                    "  spills: {} bytes stored, {} bytes loaded\n"
                    "  stack frame: {} bytes\n"
                    "  static shared memory: {} bytes\n"
                    "  occupancy by threads in a block: {}\n",
                    sourceName(withoutCarrier(Symbol)), Target.architecture(),
                    Used.Registers, Used.SpillStores, Used.SpillLoads,
                    Used.Stack, Used.Shared, occupancyOf(Used, *Device));
  }
  return Text;
}
