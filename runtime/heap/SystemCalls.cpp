//===- SystemCalls.cpp - The memory that the C library hands to Linux -----===//

#include "runtime/heap/HostCall.h"
#include "runtime/heap/Signals.h"

#include <aio.h>
#include <climits>
#include <csignal>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace ferry::heap;

void HostCall::usesVectors(Use How, Word Vectors, Word Count) {
  if (!Vectors || Count > IOV_MAX)
    return;
  for (const iovec *Each = pointerTo<iovec>(Vectors); Count; --Count, ++Each)
    uses(How, addressOf(Each->iov_base), Each->iov_len);
}

void HostCall::usesVectorsOf(int Process, Use How, Word Vectors, Word Count) {
  if (Process == getpid())
    usesVectors(How, Vectors, Count);
}

/// An mmsghdr starts with a msghdr.
void HostCall::usesMessages(Use How, Word Messages, Word Count) {
  for (Word I = 0; Messages && I < Count && I < IOV_MAX; ++I) {
    const auto &Each = *pointerTo<msghdr>(Messages + I * sizeof(mmsghdr));
    usesVectors(How, addressOf(Each.msg_iov), Each.msg_iovlen);
  }
}

void HostCall::usesControlBlock(Word Block) {
  const auto &Request = *pointerTo<aiocb>(Block);
  uses(Write, reinterpret_cast<Word>(Request.aio_buf), Request.aio_nbytes);
}

void HostCall::usesControlBlocks(Word List, int Count) {
  for (int I = 0; List && I < Count; ++I)
    if (const Word Block = pointerTo<Word>(List)[I])
      usesControlBlock(Block);
}

void HostCall::usesSignalStack(Word Stack) {
  if (const auto *New = pointerTo<stack_t>(Stack))
    uses(Write, addressOf(New->ss_sp), New->ss_size);
}

void HostCall::advises(Word Pointer, Word Size, int Advice) {
  if (Advice == MADV_DONTNEED || Advice == MADV_FREE)
    uses(Write, Pointer, Size);
}

void HostCall::waitsWithMask(Word &Mask) {
  if (Mask)
    Mask =
        addressOf(&(Corrected.Mask = toRealMask(*pointerTo<sigset_t>(Mask))));
}

/// glibc calls a timer's function on a thread that blocks all signals.
void HostCall::notifies(Word &Event) {
  const auto *Wanted = pointerTo<sigevent>(Event);
  if (!Wanted || Wanted->sigev_notify != SIGEV_THREAD)
    return;
  Corrected.Event = *Wanted;
  // This is never freed, since a call may start after timer_delete.
  Corrected.Event.sigev_value.sival_ptr = new sigevent(*Wanted);
  Corrected.Event.sigev_notify_function = [](sigval Value) {
    admitFaults();
    const auto &Own = *static_cast<sigevent *>(Value.sival_ptr);
    Own.sigev_notify_function(Own.sigev_value);
  };
  Event = addressOf(&Corrected.Event);
}
