//===- MpiCalls.cpp - The buffers of MPI calls ----------------------------===//
//
// This needs no MPI header. A handle is a pointer in Open MPI and an `int` in
// MPICH and its descendants, and either is passed on as it came.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/HostCall.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace ferry::heap;

/// The tag of the pins of the request at \p Address. It equals no pointer.
static uint64_t tagOfRequest(Address At, size_t Index = 0) {
  static const size_t Size =
      findDefinition("ompi_mpi_comm_world") ? sizeof(void *) : sizeof(int);
  uint64_t Handle = 0;
  std::memcpy(&Handle, pointerTo(At + Index * Size), Size);
  return Handle | AddressLimit << 1;
}

void HostCall::usesTyped(Use How, Word Buffer, Word Count, Word Type) {
  using Query = int(Word, intptr_t *, intptr_t *);
  static auto *const Extent =
      reinterpret_cast<Query *>(findDefinition("PMPI_Type_get_extent"));
  static auto *const TrueExtent =
      reinterpret_cast<Query *>(findDefinition("PMPI_Type_get_true_extent"));
  if (int(Count) <= 0)
    return;
  intptr_t First = 0, Step = 0, Size = 0;
  if (!Extent || !TrueExtent || Extent(Type, &First, &Step) ||
      TrueExtent(Type, &First, &Size))
    return usesBlock(How, Buffer);
  const intptr_t ToLast = (int(Count) - 1) * Step;
  uses(How, Buffer + First + std::min<intptr_t>(ToLast, 0),
       std::abs(ToLast) + Size);
}

void HostCall::reduces(const Word *Arguments) {
  usesTyped(Read, Arguments[0], Arguments[2], Arguments[3]);
  usesTyped(Write, Arguments[1], Arguments[2], Arguments[3]);
}

void HostCall::exchanges(Word From, Word To) {
  usesBlock(Read, From);
  usesBlock(Write, To);
}

void HostCall::starts(Word Request) {
  Requests = Request;
  keeps();
}

void HostCall::completes(Word First, int Count) {
  if (!anyKeptPins() || !First)
    return;
  Requests = First;
  for (int I = 0; I < Count; ++I)
    Before.push_back(tagOfRequest(First, I));
}

/// A request that has completed is set to MPI_REQUEST_NULL. A persistent one is
/// not, and so stays pinned.
void HostCall::finishRequests() {
  if (Keeps)
    Keeps = tagOfRequest(Requests);
  for (size_t I = 0; I < Before.size(); ++I)
    if (tagOfRequest(Requests, I) != Before[I])
      unpinAll(Before[I]);
}
