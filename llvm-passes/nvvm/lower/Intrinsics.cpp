//===- Intrinsics.cpp - The intrinsics of everyday code -------------------===//
//
// A table says which intrinsics libNVVM has as they are, which it has under an
// older name, and which are one line of PTX. Any other is left for
// NVPTXFallback.cpp, which is general but takes some milliseconds.
//
//   %y = call float @llvm.nvvm.fabs.f32(float %x)
//   %y = call float @legacy.llvm.nvvm.fabs.f(float %x)
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/lower/InlinePTX.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct Rule {
  enum Action { Native, Renamed, PTX };
  /// A glob, for the name after `llvm.`.
  StringLiteral Pattern;
  Action How = Native;
  /// The older name, or the PTX.
  StringLiteral Text = "";
};

// clang-format off
constexpr Rule Rules[] = {
    {"{sqrt,fabs,floor,ceil,trunc,rint,nearbyint,fma,copysign,minnum,maxnum}.f{32,64}"},
    {"{ctpop,ctlz,cttz,bitreverse}.i{32,64}"},
    {"bswap.i{16,32,64}"},
    {"{s,u}{add,sub,mul}.with.overflow.i{16,32,64}"},
    {"trap"},
    {"nvvm.read.ptx.sreg.{tid,ntid,ctaid,nctaid}.{x,y,z}"},
    {"nvvm.read.ptx.sreg.{warpsize,laneid}"},
    {"nvvm.membar.{cta,gl,sys}"},
    {"nvvm.isspacep.{const,global,local,shared}"},
    {"nvvm.{add,mul,div,fma,rcp,sqrt}.{rn,rz,rm,rp}.{f,d,ftz.f}"},
    {"nvvm.{div,sqrt,rsqrt,sin,cos,lg2}.approx.{f,ftz.f}"},
    {"nvvm.{fmin,fmax,floor,ceil}.{f,d,ftz.f}"},
    {"nvvm.mulhi.{i,ui,ll,ull}"},
    {"nvvm.prmt"},
    {"nvvm.fabs.f32", Rule::Renamed, "nvvm.fabs.f"},
    {"nvvm.fabs.ftz.f32", Rule::Renamed, "nvvm.fabs.ftz.f"},
    {"nvvm.ex2.approx.f32", Rule::Renamed, "nvvm.ex2.approx.f"},
    {"nvvm.ex2.approx.ftz.f32", Rule::Renamed, "nvvm.ex2.approx.ftz.f"},
    {"nvvm.barrier.cta.sync.aligned.all", Rule::PTX, "bar.sync $0;"},
    {"nvvm.barrier.cta.sync.aligned.count", Rule::PTX, "bar.sync $0, $1;"},
    {"nvvm.barrier.cta.sync.all", Rule::PTX, "barrier.sync $0;"},
    {"nvvm.bar.warp.sync", Rule::PTX, "bar.warp.sync $0;"},
    {"nvvm.activemask", Rule::PTX, "activemask.b32 $0;"},
    {"nvvm.shfl.sync.idx.{i,f}32", Rule::PTX, "shfl.sync.idx.b32 $0, $2, $3, $4, $1;"},
    {"nvvm.shfl.sync.up.{i,f}32", Rule::PTX, "shfl.sync.up.b32 $0, $2, $3, $4, $1;"},
    {"nvvm.shfl.sync.down.{i,f}32", Rule::PTX, "shfl.sync.down.b32 $0, $2, $3, $4, $1;"},
    {"nvvm.shfl.sync.bfly.{i,f}32", Rule::PTX, "shfl.sync.bfly.b32 $0, $2, $3, $4, $1;"},
    {"nvvm.vote.ballot.sync", Rule::PTX,
     "{ .reg .pred %vote; setp.ne.b16 %vote, $2, 0; vote.sync.ballot.b32 $0, %vote, $1; }"},
};
// clang-format on

const Rule *ruleFor(const Function &Intrinsic) {
  static const auto &Patterns = *new std::vector<GlobPattern>([] {
    std::vector<GlobPattern> All;
    for (const Rule &Each : Rules)
      All.push_back(
          cantFail(GlobPattern::create(Each.Pattern, /*MaxSubPatterns=*/100)));
    return All;
  }());
  for (auto [Each, Pattern] : zip(Rules, Patterns))
    if (Pattern.match(Intrinsic.getName().drop_front(sizeof "llvm")))
      return &Each;
  return nullptr;
}

std::string mangle(const Value *V) {
  Type *T = V->getType();
  return T->isPointerTy()
             ? ".p" + std::to_string(T->getPointerAddressSpace()) + "i8"
             : ".i" + std::to_string(T->getIntegerBitWidth());
}

Value *lowerMemory(IRBuilderBase &B, MemIntrinsic &I) {
  auto *Transfer = dyn_cast<MemTransferInst>(&I);
  if (I.getDestAddressSpace() > NVPTXAS::ADDRESS_SPACE_LOCAL ||
      (Transfer &&
       Transfer->getSourceAddressSpace() > NVPTXAS::ADDRESS_SPACE_LOCAL))
    return nullptr;
  CallInst *Call =
      callLegacy(B,
                 (isa<MemMoveInst>(I) ? "memmove"
                  : Transfer          ? "memcpy"
                                      : "memset") +
                     mangle(I.getRawDest()) +
                     (Transfer ? mangle(Transfer->getRawSource()) : "") +
                     mangle(I.getLength()),
                 I.getType(), SmallVector<Value *>(I.args()));
  for (unsigned Index : {0, 1})
    if (MaybeAlign Alignment = I.getParamAlign(Index))
      Call->addParamAttr(
          Index, Attribute::getWithAlignment(I.getContext(), *Alignment));
  return Call;
}

Value *lowerLifetime(IRBuilderBase &B, IntrinsicInst &I) {
  auto *Alloca = dyn_cast<AllocaInst>(I.getArgOperand(0));
  std::optional<TypeSize> Size =
      Alloca ? Alloca->getAllocationSize(I.getDataLayout()) : std::nullopt;
  if (!Size)
    return B.getTrue();
  return callLegacy(B,
                    (I.getIntrinsicID() == Intrinsic::lifetime_start
                         ? "lifetime.start"
                         : "lifetime.end") +
                        mangle(Alloca),
                    I.getType(), {B.getInt64(*Size), Alloca});
}

Value *lowerHandle(IRBuilderBase &B, Value *Reference) {
  CallInst *Call = callLegacy(B, "nvvm.texsurf.handle.internal.p1i64",
                              B.getInt64Ty(), Reference);
  Call->getCalledFunction()->addParamAttr(
      0, Attribute::getWithByRefType(B.getContext(), B.getInt64Ty()));
  return Call;
}

/// What __ldg has become.
Value *lowerInvariantLoad(IRBuilderBase &B, LoadInst &I) {
  Type *T = I.getType();
  const DataLayout &Layout = I.getDataLayout();
  uint64_t Bytes = Layout.getTypeStoreSize(T);
  SmallVector<Type *> Registers = registersFor(T, Layout);
  if (I.getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_GLOBAL ||
      !I.isSimple() || T->isAggregateType() || Bytes > 16 ||
      !isPowerOf2_64(Bytes) || I.getAlign() < Bytes || Registers.size() > 4 ||
      !Layout.typeSizeEqualsStoreSize(T->getScalarType()))
    return nullptr;
  std::string Results;
  for (size_t Index = 0; Index < Registers.size(); ++Index)
    Results += (Index ? ", $" : "$") + std::to_string(Index);
  std::string Shape =
      Registers.size() > 1 ? ".v" + std::to_string(Registers.size()) : "";
  return emitPTX(B,
                 "ld.global.nc" + Shape + ".b" +
                     Twine(8 * Bytes / Registers.size()) +
                     (Shape.empty() ? " $0" : " {" + Results + "}") + ", [$" +
                     Twine(Registers.size()) + "];",
                 T, {I.getPointerOperand()}, Pure);
}

} // namespace

bool nvvm::isNative(const Function &Intrinsic) {
  const Rule *Found = ruleFor(Intrinsic);
  return Found && Found->How == Rule::Native;
}

void nvvm::lowerIntrinsics(Lowering &L) {
  DenseMap<const Function *, const Rule *> RuleOf;
  for (const Function &F : L.M)
    if (F.isIntrinsic())
      RuleOf[&F] = ruleFor(F);

  L.rewrite([&](IRBuilderBase &B, Instruction &I) -> Value * {
    if (isa<LoadInst>(I) && I.hasMetadata(LLVMContext::MD_invariant_load))
      return lowerInvariantLoad(B, cast<LoadInst>(I));
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call)
      return nullptr;
    if (auto *Memory = dyn_cast<MemIntrinsic>(Call))
      return lowerMemory(B, *Memory);
    if (Call->isLifetimeStartOrEnd())
      return lowerLifetime(B, *Call);
    SmallVector<Value *> Arguments(Call->args());
    if (is_contained({Intrinsic::stacksave, Intrinsic::stackrestore},
                     Call->getIntrinsicID()))
      return callLegacy(B, Arguments.empty() ? "stacksave" : "stackrestore",
                        I.getType(), Arguments);
    if (is_contained({Intrinsic::nvvm_texsurf_handle,
                      Intrinsic::nvvm_texsurf_handle_internal},
                     Call->getIntrinsicID()))
      return lowerHandle(B, Arguments.back());
    if (Call->getIntrinsicID() == Intrinsic::nvvm_reflect)
      return callNamed(B, "__nvvm_reflect", I.getType(), Arguments);
    // libNVVM reasons about __syncthreads, and cannot about inline PTX.
    if (Call->getIntrinsicID() ==
            Intrinsic::nvvm_barrier_cta_sync_aligned_all &&
        Arguments[0] == B.getInt32(0))
      return callLegacy(B, "nvvm.barrier0", I.getType(), {});

    const Rule *Found = RuleOf.lookup(Call->getCalledFunction());
    if (!Found || Found->How == Rule::Native)
      return nullptr;
    if (Found->How == Rule::Renamed)
      return callLegacy(B, Found->Text, I.getType(), Arguments);
    return emitPTX(B, Found->Text, I.getType(), Arguments, effectsOf(I));
  });
}
