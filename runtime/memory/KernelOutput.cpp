//===- KernelOutput.cpp - Print what kernels write to stderr --------------===//

#include "runtime/memory/KernelOutput.h"

#include "runtime/format/ErrorLog.h"
#include "runtime/support/HostRanges.h"
#include "runtime/support/Report.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// It is the runtime's own memory, so that it can be read after a reset.
struct alignas(4096) MappedLog {
  ErrorLog Log;
  unsigned long long DropsReported;
};

struct Logs {
  std::mutex Lock;
  std::list<MappedLog> All;
};

std::atomic<Logs *> Existing;

template <class T>
void printValue(const char *Conversion, const std::vector<int> &Stars,
                T Value) {
  if (Stars.empty())
    std::fprintf(stderr, Conversion, Value);
  else if (Stars.size() == 1)
    std::fprintf(stderr, Conversion, Stars[0], Value);
  else
    std::fprintf(stderr, Conversion, Stars[0], Stars[1], Value);
}

void printMessage(const std::string &Message) {
  size_t At = 0;
  auto TakeText = [&] {
    const char *Text = Message.c_str() + std::min(At, Message.size());
    At += std::strlen(Text) + 1;
    return Text;
  };
  auto TakeWord = [&] {
    At += sizeof(int64_t);
    return At <= Message.size() ? &Message[At - sizeof(int64_t)]
                                : "\0\0\0\0\0\0\0";
  };
  while (At < Message.size() && Message[At]) {
    char Kind = Message[At++];
    const char *Text = TakeText();
    if (Kind == TextPiece) {
      std::fputs(Text, stderr);
      continue;
    }
    std::vector<int> Stars;
    for (const char *Star = Text; (Star = std::strchr(Star, '*')); ++Star)
      Stars.push_back(static_cast<int>(readAs<int64_t>(TakeWord())));
    if (Kind == StringPiece)
      printValue(Text, Stars, TakeText());
    else if (Kind == DoublePiece)
      printValue(Text, Stars, readAs<double>(TakeWord()));
    else if (Kind == LongPiece)
      printValue(Text, Stars, readAs<int64_t>(TakeWord()));
    else
      printValue(Text, Stars, static_cast<int>(readAs<int64_t>(TakeWord())));
  }
}

void flush(MappedLog &Mapped) {
  ErrorLog &Log = Mapped.Log;
  for (;;) {
    auto *Header =
        reinterpret_cast<uint64_t *>(&Log.Bytes[Log.Tail % ErrorLogCapacity]);
    uint64_t Size = __atomic_load_n(Header, __ATOMIC_ACQUIRE);
    if (!Size || Size > ErrorLogCapacity)
      break;
    std::string Message;
    for (uint64_t I = sizeof Size; I < Size; ++I)
      Message += static_cast<char>(
          std::exchange(Log.Bytes[(Log.Tail + I) % ErrorLogCapacity], 0));
    *Header = 0;
    __atomic_store_n(&Log.Tail, Log.Tail + Size, __ATOMIC_RELEASE);
    printMessage(Message);
  }
  auto Dropped = __atomic_load_n(&Log.Dropped, __ATOMIC_RELAXED);
  if (auto New = Dropped - std::exchange(Mapped.DropsReported, Dropped))
    say(std::to_string(New) +
        " messages that kernels printed to stderr were dropped, because "
        "their buffer of 1 MiB was full");
}

} // namespace

cudaError_t rt::addErrorLog(const Cuda &Api, uint64_t &Address) {
  static Logs &Only = *(std::atexit(flushErrorLogs), new Logs);
  Existing = &Only;
  std::lock_guard Guard(Only.Lock);
  MappedLog &Added = Only.All.emplace_back();
  if (cudaError_t Error =
          Api.HostRegister(&Added, sizeof Added, cudaHostRegisterMapped)) {
    Only.All.pop_back();
    return Error;
  }
  cudaPointerAttributes Found;
  FERRY_TRY(Api.PointerGetAttributes(&Found, &Added.Log));
  Address = reinterpret_cast<uintptr_t>(Found.devicePointer);
  return cudaSuccess;
}

void rt::flushErrorLogs() {
  Logs *Known = Existing.load(std::memory_order_acquire);
  if (!Known)
    return;
  std::lock_guard Guard(Known->Lock);
  for (MappedLog &Each : Known->All)
    flush(Each);
}
