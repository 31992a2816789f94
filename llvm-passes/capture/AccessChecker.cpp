//===- AccessChecker.cpp - What a kernel may not do with host data --------===//

#include "llvm-passes/capture/AccessChecker.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Instructions.h"

using namespace ferry;
using namespace llvm;
using format::TypeKind;

void AccessRules::say(DiagnosticSeverity Severity, const CallChain &Chain,
                      const Twine &Problem, const Twine &Fix) {
  std::string Text =
      (Kernel->Kernel->hasKernelCallingConv() ? "kernel '" : "function '") +
      sourceName(Kernel->Kernel->getName()) + "' " + Problem.str();
  Failed |= Severity == DS_Error;
  if (Said.insert(Text).second)
    report(Severity, Chain, Text, Fix);
}

AccessRules::Standing
AccessRules::standingOf(const MemoryObject &Object) const {
  if (Object.Kind == MemoryObject::Argument)
    return {Kernel->Arguments[cast<Argument>(Object.Source)->getArgNo()].Name};
  if (Object.Kind == MemoryObject::Variable) {
    const format::Variable &Info = Globals.lookup(Object.Source)->Info;
    return {Info.Name, true, false, Info.WriteBack};
  }
  Standing Is = standingOf(*Object.Parent);
  const format::Link &Link =
      Object.Parent->Edges.at(Object.SlotInParent).Through.Link;
  if (Link.HostLocal)
    return {StringRef(Link.Path).rsplit('.').second.str(), true, false,
            Link.WriteBack};
  Is.Name += Link.Path;
  Is.Owned = Object.Kind == MemoryObject::Contents;
  Is.OnHost = Is.Owned && Types[Link.Type].Contents.OnHost;
  Is.WriteBack |= Link.WriteBack;
  if (Object.isArray())
    Is.Name += "[]";
  return Is;
}

/// Whether each thread that runs the kernel comes to the end of \p Chain.
static bool isUnconditional(const CallChain &Chain) {
  return all_of(Chain, [](const CodePoint &S) {
    PostDominatorTree Tree(const_cast<Function &>(*S.In));
    bool Found = false;
    for (const BasicBlock &Block : *S.In)
      for (const Instruction &I : Block)
        if (S.At && I.getDebugLoc() &&
            I.getDebugLoc().getLine() == S.At.getLine() &&
            I.getDebugLoc().getCol() == S.At.getCol())
          Found |= Tree.dominates(&Block, &S.In->getEntryBlock());
    return Found;
  });
}

void AccessRules::checkWrite(const MemoryObject &Object, const Standing &Is,
                             const MemoryObject::Write &Write,
                             const Instruction &Writer) {
  format::Interval Bytes = Write.At.bytes(Write.Size);
  bool ComesBack =
      Is.WriteBack || any_of(Object.Use.WriteBack, [&](format::Interval Part) {
        return Part.overlaps(Bytes);
      });
  if (!ComesBack && !Is.Owned)
    return say(DS_Error, Write.Chain,
               "writes the host variable '" + Is.Name +
                   "', but has only a copy of it",
               "write a variable of the kernel's own or device memory, or "
               "declare '" +
                   Is.Name + "' [[ferry::writeback]]");
  if (!ComesBack || !Write.At.isExact() || Write.Size == Offsets::Far)
    return;

  for (const Slot &S : Types.shapeOf(Object.Type).Slots) {
    auto IsHit = [&](const Offsets &Part) {
      return Write.At.mayOverlap(Write.Size, Part, 8);
    };
    const format::Type &Type = Types[S.Link.Type];
    if (Type.Kind == TypeKind::Container && Type.Contents.Owns &&
        S.Link.Conditions.empty() &&
        (any_of(S.Pointers, IsHit) || any_of(S.Counts, IsHit)))
      return say(DS_Error, Write.Chain,
                 "may resize or replace the container '" + Is.Name +
                     S.Link.Path + "'",
                 "give it its size on the host, and write only its elements");
  }
  if (isa<StoreInst>(Writer) && !Writer.isAtomic() && !Object.isArray() &&
      isUnconditional(Write.Chain))
    say(DS_Warning, Write.Chain,
        "writes the same place in '" + Is.Name +
            "' from every thread, which is a race",
        "use an atomic operation, or let one thread write");
}

void AccessRules::checkObject(const MemoryObject &Object) {
  const GlobalNote *Note = Globals.lookup(Object.Source);
  if (Note && Note->Lives == GlobalNote::ThreadLocal) {
    CallChain Chain = Object.FirstAccess;
    if (Chain.empty())
      Chain.push_back({Kernel->Kernel,
                       locate(Kernel->Kernel->getContext(), Kernel->Place)});
    return say(DS_Error, Chain,
               "uses the thread_local variable '" + Note->Info.Name +
                   "', but runs on no host thread",
               "pass its value as an argument, or drop thread_local");
  }

  Standing Is = standingOf(Object);
  if (Note && Object.Use.AccessedOutOfObject)
    say(DS_Error, Object.FirstAccess,
        "indexes the host variable '" + Is.Name + "', whose size is not known",
        "give its size in the declaration, or include its type's definition");
  if (!Is.OnHost)
    return;
  for (const auto &[Writer, Write] : Object.Writes)
    checkWrite(Object, Is, Write, *Writer);
  for (const auto &[Key, Edge] : Object.Edges)
    if (Types[Edge.Through.Link.Type].Kind == TypeKind::VTable &&
        Edge.Through.Link.Conditions.empty() && !Edge.To->FirstAccess.empty())
      say(DS_Error, Edge.To->FirstAccess,
          "makes a virtual call on the host object '" + Is.Name +
              Edge.Through.Link.Path +
              "', or uses a virtual base, but its virtual table holds host "
              "addresses",
          "call the function on the object's own type, declare it final, or "
          "construct the object in device code");
  if (!Object.LostAt.empty())
    say(DS_Warning, Object.LostAt,
        "lets the address of '" + Is.Name +
            "' escape, but that is the address of a copy, which must not be "
            "written and lives only until the launch ends",
        "store the value instead, or keep the data in device memory");
}

bool AccessRules::check(const KernelNote &Checked, KernelReach &Reach) {
  Kernel = &Checked;
  Failed = false;
  for (const MemoryObject &Object : Reach.Memory.objects())
    if (Object.isHostData())
      checkObject(Object);
  for (const auto &[Closure, Chain] : Reach.StrayClosures)
    say(Closure->ByReference ? DS_Error : DS_Warning, Chain,
        "calls a closure that lies in device memory, where no launch can "
        "give it a copy of '" +
            Closure->Capture + "'",
        Closure->ByReference
            ? "pass the closure as a kernel argument, or capture by value"
            : "pass the closure as a kernel argument, or capture [*this], "
              "unless the object is in device or managed memory");
  return !Failed;
}
