//===- HostCall.cpp - One call that is given host memory ------------------===//

#include "runtime/heap/HostCall.h"
#include "runtime/heap/Guards.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <dlfcn.h>
#include <iterator>
#include <link.h>
#include <string>

using namespace ferry::heap;

void *ferry::heap::findDefinition(const char *Name) {
  ScopedValue KeepError(errno, 0);
  void *Found = dlsym(RTLD_NEXT, Name);
  if (Found)
    return Found;
  // A module that was loaded with RTLD_LOCAL may have brought the library.
  std::vector<std::string> Files;
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Data) {
        if (*Object->dlpi_name)
          static_cast<std::vector<std::string> *>(Data)->push_back(
              Object->dlpi_name);
        return 0;
      },
      &Files);
  Dl_info Own, Other;
  dladdr(reinterpret_cast<void *>(&findDefinition), &Own);
  for (const std::string &File : Files) {
    void *Object = dlopen(File.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    Found = Object ? dlsym(Object, Name) : nullptr;
    // The library stays loaded, since its function is remembered.
    if (Found && dladdr(Found, &Other) && Other.dli_fbase != Own.dli_fbase &&
        dlopen(Other.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      return dlclose(Object), Found;
    if (Object)
      dlclose(Object);
  }
  return nullptr;
}

HostCall::~HostCall() {
  while (PinCount)
    unpin(Pins[--PinCount]);
}

void HostCall::uses(Use How, Word Pointer, Word Size) {
  if (Pointer < PageSize || Pointer >= AddressLimit || !Size ||
      Size >= AddressLimit)
    return;
  Range Bytes = {Pointer, Pointer + Size};
  if (HostExtent Block;
      ferry_heap_find_block(pointerTo(Pointer), &Block) &&
      Bytes.End <= addressOf(Block.End) &&
      size_t(Block.End - Block.Begin) < format::MinResidentSize)
    return;
  // Pins on a stack or on device memory would only pile up.
  if (Keeps == NeverUnpinned && !Requests) {
    HostExtent Whole;
    ferry_heap_find_other(pointerTo(Pointer), __builtin_frame_address(0),
                          &Whole);
    if (Whole.Kind != HostExtent::Block && Whole.Kind != HostExtent::Static)
      return;
  }
  if (PinCount < std::size(Pins))
    Pins[PinCount++] = pin(Bytes);
  else
    widenPin(Pins[PinCount - 1], Bytes);
  openPages(Bytes, How, Name);
}

void HostCall::usesBlock(Use How, Word Pointer) {
  HostExtent Whole;
  ferry_heap_find_other(pointerTo(Pointer), __builtin_frame_address(0), &Whole);
  if (Whole.Kind == HostExtent::Block || Whole.Kind == HostExtent::Static)
    uses(How, addressOf(Whole.Begin), Whole.End - Whole.Begin);
}

void HostCall::finish(int Error) {
  ScopedValue KeepError(errno, 0);
  finishCuda(Error);
  if (Requests && (!Error || !Keeps))
    finishRequests();
  if (Error)
    return;
  if (Ended)
    unpinAll(Ended);
  while (Keeps && PinCount)
    keepPin(Pins[--PinCount], Keeps);
}

void ferry_heap_before_call(const void *Pointer, const char *Function) {
  // The first page of a variable may be a shared one, which has no guard.
  const Address At = addressOf(Pointer);
  if (At < AddressLimit && isGuarded({At, At + 2 * PageSize}, Guard::Open))
    HostCall(Function).usesBlock(HostCall::Write, At);
}

void ferry_heap_before_cuda_call(const void *Pointer, const char *Function) {
  if (const Address At = addressOf(Pointer); guardAt(At) != Guard::None)
    HostCall(Function).uses(HostCall::Write, At, PageSize);
}
