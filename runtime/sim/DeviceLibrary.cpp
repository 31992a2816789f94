//===- DeviceLibrary.cpp - printf, assert and malloc in a kernel ----------===//

#include "runtime/sim/Execution.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstring>

using namespace ferry;
using namespace ferry::sim;

static std::string readString(const char *Pointer) {
  if (!Pointer)
    return "(null)";
  std::string Text;
  while (char Letter = *readable(Pointer++, 1))
    Text += Letter;
  return Text;
}

/// Takes the next argument from the buffer that the compiler has packed.
template <class T> static T take(const char *&Arguments) {
  Arguments += -reinterpret_cast<uintptr_t>(Arguments) & (sizeof(T) - 1);
  T Value;
  std::memcpy(&Value, readable(Arguments, sizeof Value), sizeof Value);
  Arguments += sizeof Value;
  return Value;
}

template <class T> static void print(const std::string &Format, T Value) {
  llvm::raw_string_ostream(machine().Printed)
      << llvm::format(Format.c_str(), Value);
}

static int devicePrintf(const char *FormatPointer, const char *Arguments) {
  std::string Format = readString(FormatPointer);
  int Count = 0;
  for (size_t At = 0; At < Format.size();) {
    size_t End = Format[At] == '%'
                     ? Format.find_first_of("%cdiouxXeEfFgGaAps", At + 1)
                     : std::string::npos;
    if (End == std::string::npos || Format[End] == '%') {
      machine().Printed += Format[At];
      At = End == std::string::npos ? At + 1 : End + 1;
      continue;
    }
    std::string Piece;
    for (; At <= End; ++At)
      Piece += Format[At] == '*' ? std::to_string(take<int>(Arguments))
                                 : std::string(1, Format[At]);
    if (Piece.find_first_of("nL$") != std::string::npos)
      stop(cudaErrorNotSupported,
           "the simulator does not support the format " + Piece);
    if (Piece.back() == 's')
      print(Piece, readString(take<const char *>(Arguments)).c_str());
    else if (std::strchr("eEfFgGaA", Piece.back()))
      print(Piece, take<double>(Arguments));
    else if (Piece.find_first_of("lzjtp") != std::string::npos)
      print(Piece, take<long long>(Arguments));
    else
      print(Piece, take<int>(Arguments));
    ++Count;
  }
  flushPrinted(/*Wait=*/false);
  return Count;
}

/// Says what the driver would.
static void assertFail(const char *Message, const char *File, unsigned Line,
                       const char *Function, size_t) {
  std::fprintf(stderr, "%s:%u: %s: %s Assertion `%s` failed.\n",
               readString(File).c_str(), Line, readString(Function).c_str(),
               describeThread().c_str(), readString(Message).c_str());
  stop(cudaErrorAssert, "");
}

static void refuse(const char *What) {
  stop(cudaErrorNotSupported,
       std::string("the simulator does not support ") + What);
}

static void *deviceMalloc(size_t Size) {
  Device &Own = machine().Devices[currentDevice()];
  Region *Made =
      Size && Size <= Own.HeapLimit && Own.HeapUsed + Size <= Own.HeapLimit
          ? memory().allocate(Size, cudaMemoryTypeDevice)
          : nullptr;
  if (!Made)
    return nullptr;
  Own.HeapUsed += Size;
  Made->InHeap = true;
  return Made->Address;
}

static void deviceFree(void *Pointer) {
  if (!Pointer)
    return;
  const Region *Found = memory().find(Pointer);
  if (!Found || Found->Address != Pointer || !Found->InHeap)
    stop(cudaErrorLaunchFailure,
         "frees a pointer that is no allocation of a kernel");
  machine().Devices[Found->Device].HeapUsed -= Found->Size;
  memory().remove(Pointer);
  forgetRecentRegions();
}

llvm::ArrayRef<HostFunction> sim::libraryFunctions() {
  static const HostFunction Table[] = {
      {"vprintf", devicePrintf},
      {"assertfail", assertFail},
      {"trap", trap},
      {"refuse", refuse},
      {"malloc", deviceMalloc},
      {"free", deviceFree},
  };
  return Table;
}
