//===- KernelAnnotations.cpp - What libNVVM reads from metadata -----------===//
//
// libNVVM ignores the calling convention and the attributes that describe a
// kernel today, and rejects much of today's metadata:
//
//   define ptx_kernel void @k() "nvvm.maxntid"="128"
//   !nvvm.annotations = !{!{ptr @k, !"kernel", i32 1, !"maxntidx", i32 128}}
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

struct Property {
  StringLiteral Attribute, Annotation;
  bool HasAxes;
};

constexpr Property Properties[] = {
    {"nvvm.maxntid", "maxntid", true},
    {"nvvm.reqntid", "reqntid", true},
    {"nvvm.cluster_dim", "cluster_dim_", true},
    {"nvvm.minctasm", "minctasm", false},
    {"nvvm.maxnreg", "maxnreg", false},
    {"nvvm.maxclusterrank", "cluster_max_blocks", false},
};

Metadata *number(LLVMContext &Context, uint64_t Value) {
  return ConstantAsMetadata::get(
      ConstantInt::get(Type::getInt32Ty(Context), Value));
}

void annotateKernel(Lowering &L, Function &Kernel, NamedMDNode &Annotations) {
  LLVMContext &Context = Kernel.getContext();
  auto Add = [&](const Twine &Key, Metadata *Value) {
    Annotations.addOperand(
        MDTuple::get(Context, {ValueAsMetadata::get(&Kernel),
                               MDString::get(Context, Key.str()), Value}));
  };
  Add("kernel", number(Context, 1));
  for (const Property &Each : Properties) {
    SmallVector<StringRef> Values;
    SplitString(Kernel.getFnAttribute(Each.Attribute).getValueAsString(),
                Values, ", ");
    for (auto [Axis, Text] : enumerate(Values)) {
      if (uint32_t Value = 0;
          Axis >= (Each.HasAxes ? 3 : 1) || Text.getAsInteger(0, Value))
        L.refuse(Kernel, "its attribute " + Each.Attribute + " is malformed");
      else
        Add(Each.Annotation + StringRef("xyz").substr(Axis, Each.HasAxes),
            number(Context, Value));
    }
  }
  if (Kernel.hasFnAttribute("nvvm.blocksareclusters"))
    L.refuse(Kernel, "it has no nvvm.blocksareclusters");

  SmallVector<Metadata *> Constants;
  for (const Argument &A : Kernel.args())
    if (A.hasAttribute("nvvm.grid_constant"))
      Constants.push_back(number(Context, A.getArgNo() + 1));
  if (!Constants.empty())
    Add("grid_constant", MDTuple::get(Context, Constants));
}

/// Keeps what is said about unrolling, which is all that libNVVM reads.
MDNode *oldLoopProperties(const MDNode &Loop) {
  LLVMContext &Context = Loop.getContext();
  SmallVector<Metadata *> Kept = {nullptr};
  for (const MDOperand &Operand : drop_begin(Loop.operands())) {
    auto *Hint = dyn_cast_or_null<MDTuple>(Operand);
    if (!Hint || !Hint->getNumOperands())
      continue;
    const MDOperand &Name = Hint->getOperand(0);
    // This is what `#pragma unroll` means to nvcc.
    if (Name.equalsStr("llvm.loop.unroll.enable"))
      Kept.push_back(MDTuple::get(
          Context, MDString::get(Context, "llvm.loop.unroll.full")));
    else if (Name.equalsStr("llvm.loop.unroll.full") ||
             Name.equalsStr("llvm.loop.unroll.count") ||
             Name.equalsStr("llvm.loop.unroll.disable"))
      Kept.push_back(Hint);
  }
  if (Kept.size() == 1)
    return nullptr;
  MDNode *Old = MDTuple::getDistinct(Context, Kept);
  Old->replaceOperandWith(0, Old);
  return Old;
}

} // namespace

void nvvm::lowerAnnotations(Lowering &L) {
  Module &M = L.M;
  LLVMContext &Context = M.getContext();
  for (NamedMDNode &Named : make_early_inc_range(M.named_metadata()))
    if (Named.getName() != "llvm.dbg.cu" &&
        Named.getName() != "nvvm.annotations")
      M.eraseNamedMetadata(&Named);
  SmallVector<Metadata *> Version = {number(Context, 2), number(Context, 0)};
  if (M.getNamedMetadata("llvm.dbg.cu")) {
    M.addModuleFlag(Module::Warning, "Debug Info Version",
                    DEBUG_METADATA_VERSION);
    Version.append({number(Context, 3), number(Context, 1)});
  }
  M.getOrInsertNamedMetadata("nvvmir.version")
      ->addOperand(MDTuple::get(Context, Version));

  // Those on textures and managed variables have no newer form, and stay.
  NamedMDNode &Annotations = *M.getOrInsertNamedMetadata("nvvm.annotations");
  SmallVector<MDNode *> Earlier(Annotations.operands());
  Annotations.clearOperands();
  for (MDNode *Each : Earlier)
    if (Each->getNumOperands() &&
        mdconst::dyn_extract_or_null<GlobalVariable>(Each->getOperand(0)))
      Annotations.addOperand(Each);

  DenseMap<const MDNode *, MDNode *> Loops;
  for (Function &F : M) {
    if (F.hasKernelCallingConv())
      annotateKernel(L, F, Annotations);
    for (BasicBlock &Block : F) {
      if (const MDNode *Loop =
              Block.getTerminator()->getMetadata(LLVMContext::MD_loop)) {
        if (!Loops.contains(Loop))
          Loops[Loop] = oldLoopProperties(*Loop);
        Block.getTerminator()->setMetadata(LLVMContext::MD_loop, Loops[Loop]);
      }
    }
  }
}
