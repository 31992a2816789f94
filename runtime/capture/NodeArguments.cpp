//===- NodeArguments.cpp - What a program gets from a graph node ----------===//

#include "runtime/capture/NodeArguments.h"

#include "runtime/capture/LaunchReport.h"
#include "runtime/memory/AddressKinds.h"

#include <map>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// A ticket has a mark, a number, and an offset that the program may add to.
constexpr unsigned OffsetBits = 32, NumberBits = 20;
constexpr uint64_t TicketMark = 0xa5c;

struct Ticket {
  std::shared_ptr<const NodeValues> From;
  const format::Link *Link;
  const char *Target;
  bool InFrame;
};

/// What the program has got from one node.
struct Handout {
  std::shared_ptr<const NodeValues> Values;
  /// It is never empty, so that it has an address.
  std::vector<void *> Array;
  /// The arguments that have links, as the node has them and with tickets. The
  /// others stay in CUDA's memory.
  std::vector<char> InNode, WithTickets;
  /// What Array points to, which the program can change.
  std::vector<char> Copies;
  std::vector<uint64_t> Tickets;
};

struct Handouts {
  std::mutex Lock;
  std::map<cudaGraphNode_t, Handout> ByNode;
  std::map<void **, const Handout *> ByArray;
  /// By the ticket without its offset.
  std::map<uint64_t, Ticket> Tickets;
  uint64_t Issued = 0;

  void revoke(Handout &Old) {
    for (uint64_t Each : std::exchange(Old.Tickets, {}))
      Tickets.erase(Each);
    ByArray.erase(Old.Array.data());
  }
  void issue(Handout &To, const format::Link &Link, char *Object);
};

Handouts &handouts() {
  static Handouts &Only = *new Handouts;
  return Only;
}

std::atomic<bool> AnyGiven;

/// Fills \p Copies with the arguments that have links, and \p Array with the
/// address of each argument.
void copyArguments(const Plan &P, void **Given, std::vector<char> &Copies,
                   std::vector<void *> &Array) {
  const std::vector<format::Argument> &All = P.Kernel.Arguments;
  auto SizeOf = [&](const format::Argument &A) -> size_t {
    return A.Node == format::None ? 0 : P.Manifest.Types[A.Type].Size;
  };
  // The program may read an argument as an object of its type.
  auto RoomFor = [&](const format::Argument &A) {
    return (SizeOf(A) + HeapAlignment - 1) / HeapAlignment * HeapAlignment;
  };
  size_t Size = 0;
  for (const format::Argument &A : All)
    Size += RoomFor(A);
  Copies.assign(Size, 0);
  Array.assign(All.size() + 1, nullptr);
  char *Copy = Copies.data();
  for (size_t I = 0; I < All.size(); Copy += RoomFor(All[I++]))
    Array[I] =
        SizeOf(All[I]) ? std::memcpy(Copy, Given[I], SizeOf(All[I])) : Given[I];
}

/// Calls \p Visit with each link in the arguments, the index of its argument,
/// and the address of each of its instances.
template <class Visitor>
void forEachSite(const Plan &P, void **Arguments, Visitor Visit) {
  for (size_t I = 0; I < P.Kernel.Arguments.size(); ++I) {
    if (P.Kernel.Arguments[I].Node == format::None)
      continue;
    for (const format::Link &Link :
         P.Kernel.Nodes[P.Kernel.Arguments[I].Node].Links) {
      uint64_t Instances = 1;
      for (const format::Dimension &D : Link.Dimensions)
        Instances *= D.Count;
      for (uint64_t Number = 0; Number < Instances; ++Number) {
        uint64_t Offset = Link.Offset, Rest = Number;
        for (const format::Dimension &D : Link.Dimensions)
          Offset += std::exchange(Rest, Rest / D.Count) % D.Count * D.Stride;
        Visit(Link, I, static_cast<char *>(Arguments[I]) + Offset);
      }
    }
  }
}

/// The offsets of the pointers in an object of the link's type.
const std::vector<uint64_t> &pointersOf(const Plan &P,
                                        const format::Link &Link) {
  static const auto &Single = *new std::vector<uint64_t>{0};
  const format::Type &Type = P.Manifest.Types[Link.Type];
  return Type.Kind == format::TypeKind::Container ? Type.Contents.Pointers
                                                  : Single;
}

/// Puts tickets in the pointer or container \p Object, if it leads to a copy.
void Handouts::issue(Handout &To, const format::Link &Link, char *Object) {
  const Plan &P = *To.Values->ThePlan;
  const format::Node &Node = P.Kernel.Nodes[Link.Target];
  const std::vector<uint64_t> &Fields = pointersOf(P, Link);
  const auto First = readAs<uintptr_t>(Object + Fields.front());
  Ticket New = {To.Values, &Link, readAs<const char *>(Object + Fields.front()),
                Link.FrameOffset != format::None &&
                    (Link.HostLocal || First == format::TargetInFrame)};
  if (RetainedBuffers Unused; New.InFrame)
    New.Target =
        To.Values->Frame.data() + Link.FrameOffset - Node.Accessed.Begin;
  else if (!retainBufferAt(P.Api, New.Target, Node, Unused))
    return;

  uint64_t Key = 0;
  do
    Key = TicketMark << NumberBits | Issued++ % (1 << NumberBits);
  while (Tickets.count(Key) && Tickets.size() < 1 << NumberBits);
  Tickets.insert_or_assign(Key, std::move(New));
  To.Tickets.push_back(Key);
  for (uint64_t Field : Fields)
    if (uint64_t Offset = readAs<uintptr_t>(Object + Field) - First;
        !(Offset >> OffsetBits))
      storeAs(Object + Field, Key << OffsetBits | Offset);
}

/// Whether the copy that \p Old stands for has all that a kernel reads at \p
/// New.
bool serves(const Ticket &Old, const Plan &P, const format::Link &New) {
  if (Old.Link == &New)
    return true;
  const Plan &From = *Old.From->ThePlan;
  const format::Node &Has = From.Kernel.Nodes[Old.Link->Target];
  const format::Node &Wants = P.Kernel.Nodes[New.Target];
  auto IsContainer = [](const Plan &In, const format::Link &Link) {
    return In.Manifest.Types[Link.Type].Kind == format::TypeKind::Container;
  };
  if (!Wants.Links.empty() || !Wants.Written.empty() || Wants.HidesPointers ||
      IsContainer(From, *Old.Link) != IsContainer(P, New))
    return false;
  // All of a container's elements are copied.
  return IsContainer(P, New) ||
         (!Wants.AccessedOutOfObject && !Wants.MayOverrun && !New.ByValue &&
          Has.Accessed.Begin <= Wants.Accessed.Begin &&
          Wants.Accessed.End <= Has.Accessed.End &&
          (Old.InFrame || !New.HostLocal || New.FrameOffset == format::None));
}

/// Puts the frame together again from the hidden arguments.
cudaError_t readFrame(const Plan &P, void **Hidden, std::vector<char> &Frame) {
  const format::FrameLayout &Layout = P.Kernel.Frame;
  Frame.resize(P.FrameSize);
  const char *OnDevice = nullptr;
  if (Layout.Spilled) {
    OnDevice = readAs<const char *>(static_cast<const char *>(*Hidden));
  } else {
    for (unsigned I = 0; I < Layout.parameterCount(); ++I)
      std::memcpy(&Frame[Layout.parameterOffset(I)], Hidden[I],
                  Layout.isDataParameter(I) ? Layout.dataSize()
                                            : format::FrameLayout::PointerSize);
    if (!P.Directory.empty())
      OnDevice = readAs<const char *>(&Frame[Layout.directoryPointerOffset()]) -
                 Layout.Size;
  }
  std::shared_ptr<PersistentBuffer> Buffer = PersistentBuffer::at(OnDevice);
  if (!Buffer)
    return cudaSuccess;
  RelaxedCapture Relaxed(P.Api);
  cudaStream_t Stream = nullptr;
  FERRY_TRY(Buffer->context().ownStream(P.Api, Stream));
  FERRY_TRY(P.Api.MemcpyAsync(Frame.data(), OnDevice, Frame.size(),
                              cudaMemcpyDeviceToHost, Stream));
  return P.Api.StreamSynchronize(Stream);
}

} // namespace

cudaError_t rt::getNodeArguments(cudaGraphNode_t Node, const Plan &P,
                                 void **&Arguments) {
  auto Now = std::make_shared<NodeValues>(NodeValues{&P, {}, buffersOf(Node)});
  FERRY_TRY(readFrame(P, Arguments + P.Kernel.Arguments.size(), Now->Frame));
  std::vector<char> InNode;
  std::vector<void *> Unused;
  copyArguments(P, Arguments, InNode, Unused);

  AnyGiven = true;
  Handouts &All = handouts();
  std::lock_guard Guard(All.Lock);
  // What an earlier call has returned stays where it is, as in CUDA. Its
  // tickets stay valid if the node's host data is the same.
  Handout &Own = All.ByNode[Node];
  const bool IsSame = Own.Values && Own.Values->ThePlan == &P &&
                      Own.InNode == InNode && Own.Values->Frame == Now->Frame &&
                      !Own.Values->Buffers == !Now->Buffers;
  if (!IsSame)
    All.revoke(Own);
  copyArguments(P, Arguments, Own.Copies, Own.Array);
  if (IsSame) {
    std::copy(Own.WithTickets.begin(), Own.WithTickets.end(),
              Own.Copies.begin());
  } else {
    Own.Values = std::move(Now);
    Own.InNode = std::move(InNode);
    forEachSite(P, Own.Array.data(),
                [&](const format::Link &Link, size_t, char *Object) {
                  All.issue(Own, Link, Object);
                });
    Own.WithTickets = Own.Copies;
    All.ByArray[Own.Array.data()] = &Own;
  }
  Arguments = Own.Array.data();
  return cudaSuccess;
}

void rt::forgetNodeArguments(cudaGraphNode_t Node) {
  Handouts &All = handouts();
  std::lock_guard Guard(All.Lock);
  if (auto Gone = All.ByNode.extract(Node))
    All.revoke(Gone.mapped());
}

bool rt::anyNodeArgumentsGiven() {
  return AnyGiven.load(std::memory_order_relaxed);
}

cudaError_t RedeemedArguments::redeem(const Plan &P, void **&Arguments) {
  Handouts &All = handouts();
  std::lock_guard Guard(All.Lock);
  if (auto Whole = All.ByArray.find(Arguments);
      Whole != All.ByArray.end() && Whole->second->Values->ThePlan == &P)
    Variables = Sources.emplace_back(Whole->second->Values).get();

  copyArguments(P, Arguments, Copies, Array);
  const char *Problem = nullptr;
  size_t Culprit = 0;
  forEachSite(
      P, Array.data(),
      [&](const format::Link &Link, size_t Argument, char *Object) {
        for (uint64_t Field : pointersOf(P, Link)) {
          auto Bits = readAs<uint64_t>(Object + Field);
          if (Bits >> (OffsetBits + NumberBits) != TicketMark)
            continue;
          auto Known = All.Tickets.find(Bits >> OffsetBits);
          if (Known != All.Tickets.end() && serves(Known->second, P, Link)) {
            storeAs(Object + Field, Known->second.Target + uint32_t(Bits));
            Sources.push_back(Known->second.From);
          } else if (Known != All.Tickets.end()) {
            Problem =
                "which has only the host data that another parameter reads";
            Culprit = Argument;
          } else if (!Link.InUnion && Link.Conditions.empty()) {
            Problem = "which no longer has its host data";
            Culprit = Argument;
          }
        }
      });
  if (Problem)
    return refuse(P,
                  "its argument '" + P.Kernel.Arguments[Culprit].Name +
                      "' is from a graph node, " + Problem,
                  "pass the program's own object");
  if (any())
    Arguments = Array.data();
  return cudaSuccess;
}

void RedeemedArguments::clear() {
  Sources.clear();
  Variables = nullptr;
}

bool rt::retainBufferAt(const Cuda &Api, const char *Pointer,
                        const format::Node &Target, RetainedBuffers &Kept) {
  // A copy can start after the object does, and so can its buffer.
  bool Found = false;
  for (const char *At : {Pointer, Pointer + Target.Accessed.Begin}) {
    std::shared_ptr<PersistentBuffer> Buffer = PersistentBuffer::at(At);
    // The host's memory may start where the buffer ends, or after a reset.
    if (!Buffer || !isDevicePointer(Api, At))
      continue;
    Found = true;
    if (!std::count(Kept.begin(), Kept.end(), Buffer))
      Kept.push_back(std::move(Buffer));
  }
  return Found;
}
