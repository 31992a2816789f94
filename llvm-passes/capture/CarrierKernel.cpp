//===- CarrierKernel.cpp - The kernel that takes the frame ----------------===//
//
// A launch that bypasses the runtime passes no hidden arguments, and the driver
// would read past the end of its argument list. So the kernel keeps its name
// and its parameters, and only reports such a launch. Its code moves to a
// carrier, which the runtime launches instead:
//
//   define ptx_kernel void @k(ptr %out) { ...trap... }
//   define ptx_kernel void @k$ferry(ptr %out, ptr noalias readonly %table,
//                                   ptr byval([16 x i8]) %frame) { ... }
//
// Each buffer has a parameter of its own, so that the optimizer knows as much
// about it as about a `const T *__restrict__` written by hand.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/CarrierKernel.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/capture/FrameDirectory.h"
#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ferry;
using namespace llvm;

/// A mangled name becomes that of something local to the kernel, so that
/// profilers still show it as `k(int*)::ferry`.
static std::string carrierName(StringRef Kernel) {
  if (Kernel.consume_front("_Z"))
    return ("_ZZ" + Kernel + "E5ferry").str();
  return (Kernel + "$ferry").str();
}

static void reportBypass(Function &Kernel, const format::Kernel &Plan) {
  IRBuilder<> Builder(BasicBlock::Create(Kernel.getContext(), "", &Kernel));
  emitTrap(Builder, "ferry: kernel '" + Plan.Name +
                        "' reads host data, but this launch bypassed "
                        "libferry_rt; launch it through the CUDA runtime API, "
                        "from a CUDA file compiled with Ferry");
  Builder.CreateUnreachable();
}

static Function *addHiddenParameters(Function &Kernel,
                                     const CapturePlan &Launch) {
  const format::Kernel &Plan = Launch.Kernel;
  LLVMContext &Context = Kernel.getContext();
  const format::FrameLayout &Frame = Plan.Frame;
  Function *Carrier = appendParameters(
      Kernel, SmallVector<Type *>(Frame.parameterCount(),
                                  PointerType::getUnqual(Context)));
  Carrier->setName(carrierName(Plan.Symbol));

  // A pointer that is written through may lead into any of the buffers, and so
  // may one in a function of another file.
  bool ReadOnly =
      Frame.Spilled ||
      (!Launch.WritesBack && Plan.Calls.empty() &&
       none_of(Plan.Nodes, [](const format::Node &N) { return N.Escapes; }));
  DenseSet<unsigned> Volatile;
  for (const format::Root &Root : Plan.Roots)
    if (!Frame.Spilled && Launch.VolatileNodes.contains(Root.Node))
      Volatile.insert(Kernel.arg_size() + Frame.parameterAt(Root.FrameOffset));
  for (Argument &Hidden : drop_begin(Carrier->args(), Kernel.arg_size())) {
    AttrBuilder Attributes(Context);
    Attributes.addAttribute(Attribute::NoUndef);
    if (Frame.isDataParameter(Hidden.getArgNo() - Kernel.arg_size())) {
      Hidden.setName("ferry.frame");
      Attributes
          .addByValAttr(
              ArrayType::get(Type::getInt8Ty(Context), Frame.dataSize()))
          .addAlignmentAttr(Launch.DataAlignment)
          .addAttribute(Attribute::ReadOnly)
          .addAttribute("nvvm.grid_constant")
          .addAttribute(FrameAttribute);
    } else if (ReadOnly && !Volatile.contains(Hidden.getArgNo())) {
      Attributes.addAttribute(Attribute::NoAlias)
          .addAttribute(Attribute::ReadOnly);
    }
    Hidden.addAttrs(Attributes);
  }
  return Carrier;
}

static Value *loadPointer(IRBuilderBase &Builder, Value *Frame,
                          uint32_t Offset) {
  return Builder.CreateLoad(
      Builder.getPtrTy(),
      Builder.CreatePtrAdd(Frame, Builder.getInt64(Offset)));
}

/// Whether the kernel is wrong without its frame. One whose references may all
/// lead to device memory is plain CUDA, and can be launched in any way.
static bool needsFrame(const format::Kernel &K) {
  return !K.Roots.empty() || any_of(K.Nodes, [](const format::Node &N) {
    return any_of(N.Links, [](const format::Link &L) { return L.HostLocal; });
  });
}

void ferry::buildCarrier(Function &Kernel, CapturePlan &Plan,
                         KernelEntry &Entry) {
  format::Kernel &K = Plan.Kernel;
  assert(Kernel.hasKernelCallingConv() && !K.Frame.empty() &&
         "only a kernel with a frame has a carrier");
  ValueToValueMapTy Unused;
  Function *Source = needsFrame(K) ? &Kernel : CloneFunction(&Kernel, Unused);
  Function *Carrier = addHiddenParameters(*Source, Plan);
  K.Carrier = Carrier->getName();
  if (Source == &Kernel)
    reportBypass(Kernel, K);
  else
    Source->eraseFromParent();

  Entry.Start = &Carrier->getEntryBlock().front();

  IRBuilder<> Builder(Entry.Start);
  Builder.SetCurrentDebugLocation({});
  Argument *Last = Carrier->getArg(Carrier->arg_size() - 1);
  // The address of an object of which the frame holds the accessed bytes.
  auto OffsetOf = [&](uint32_t FrameOffset, uint32_t Node) {
    assert(FrameOffset >= K.Frame.DataOffset && "data follows the pointers");
    return int64_t(FrameOffset) - (K.Frame.Spilled ? 0 : K.Frame.DataOffset) -
           K.Nodes[Node].Accessed.Begin;
  };
  auto IsTable = [&](uint32_t Node) {
    return !K.Frame.Spilled && Plan.IndexedNodes.contains(Node);
  };
  auto InFrame = [&](uint32_t FrameOffset, uint32_t Node) {
    auto *Address = cast<Instruction>(Builder.CreatePtrAdd(
        Last, Builder.getInt64(OffsetOf(FrameOffset, Node))));
    if (IsTable(Node))
      Address->setMetadata(TableTag, MDTuple::get(Kernel.getContext(), {}));
    return Address;
  };

  auto PointerAt = [&](uint32_t FrameOffset) {
    return K.Frame.Spilled ? loadPointer(Builder, Last, FrameOffset)
                           : Carrier->getArg(Kernel.arg_size() +
                                             K.Frame.parameterAt(FrameOffset));
  };
  Entry.Frame = Last;
  for (auto [Root, Variable] : zip_equal(K.Roots, Plan.Variables)) {
    bool IsParam = Root.Kind == format::Route::Param;
    Entry.Addresses[Variable->Global] =
        IsParam ? InFrame(Root.FrameOffset, Root.Node)
                : PointerAt(Root.FrameOffset);
    if (IsParam ? !IsTable(Root.Node) : K.Frame.Spilled)
      Entry.Places[Variable->Global] = {
          IsParam ? OffsetOf(Root.FrameOffset, Root.Node) : Root.FrameOffset,
          /*Indirect=*/!IsParam};
  }
  if (!K.Calls.empty())
    publishDirectory(Builder, *PointerAt(K.Frame.directoryPointerOffset()));

  // The host cannot relocate a pointer into the frame, as it does not know the
  // address. So the carrier copies the closure and sets those captures itself.
  for (auto [Described, Closure] : zip(K.Arguments, Carrier->args())) {
    if (Described.Node == format::None)
      continue;
    AllocaInst *Copy = nullptr;
    for (const format::Link &Link : K.Nodes[Described.Node].Links) {
      if (Link.FrameOffset == format::None)
        continue;
      // The runtime says in the pointer whether its target is in the frame.
      auto Choose = [&](Value *Given) {
        Value *Marker = ConstantExpr::getIntToPtr(
            Builder.getInt64(format::TargetInFrame), Given->getType());
        return Builder.CreateSelect(Builder.CreateICmpEQ(Given, Marker),
                                    InFrame(Link.FrameOffset, Link.Target),
                                    Given);
      };
      if (!Closure.hasByValAttr()) {
        SmallVector<Use *> Uses(make_pointer_range(Closure.uses()));
        Value *Chosen = Choose(&Closure);
        for (Use *U : Uses)
          U->set(Chosen);
        Closure.removeAttr(Attribute::Alignment);
        Closure.removeAttr(Attribute::Dereferenceable);
        continue;
      }
      if (!Copy) {
        Copy = Builder.CreateAlloca(Closure.getParamByValType());
        Copy->setAlignment(
            std::max(Copy->getAlign(), Closure.getParamAlign().valueOrOne()));
        Closure.replaceAllUsesWith(Copy);
        Builder.CreateMemCpy(Copy, Copy->getAlign(), &Closure,
                             Closure.getParamAlign(),
                             *Copy->getAllocationSize(Kernel.getDataLayout()));
      }
      Builder.CreateStore(
          Link.HostLocal ? InFrame(Link.FrameOffset, Link.Target)
                         : Choose(loadPointer(Builder, Copy, Link.Offset)),
          Builder.CreatePtrAdd(Copy, Builder.getInt64(Link.Offset)));
    }
  }
}
