//===- InterceptLaunches.cpp - Send launches through the runtime ----------===//
//
// The runtime must capture a kernel's host data at each launch. Thrust and CUB
// launch without the kernel's stub, so it is the CUDA functions that are
// replaced, each by an internal wrapper:
//
//   cudaError_t cudaLaunchKernel.ferry(args...) {
//     return ferry_launch ? ferry_launch(args..., cudaLaunchKernel, false)
//                         : cudaLaunchKernel(args...);
//   }
//
// The reference is weak, so a program that captures nothing needs no runtime.
// The stub of a kernel that captures nothing keeps its direct call.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/host/ClangRegistration.h"
#include "llvm-passes/host/HostRegistration.h"
#include "llvm-passes/host/PrepareResidency.h"
#include "llvm-passes/host/WeakHooks.h"
#include "llvm-passes/support/Calls.h"

#include "runtime/format/HostExtent.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

namespace {

/// A function that starts a kernel, or deals with kernels or their graphs. Its
/// hook in libferry_rt takes the same arguments, then the function, then
/// whether the default stream is the per-thread one.
struct Interception {
  StringLiteral Function;
  /// In IR, where a dim3 is two. A name can have another signature in each
  /// version of CUDA. One that is not listed is left alone, and a kernel that
  /// is launched through it and lacks its data traps with a message.
  unsigned ParameterCount;
  StringLiteral Hook;
};

constexpr Interception Interceptions[] = {
    {"cudaLaunchKernel", 8, "ferry_launch"},
    {"cudaLaunchCooperativeKernel", 8, "ferry_launch"},
    {"cudaLaunchCooperativeKernelMultiDevice", 3, "ferry_launch_multi_device"},
    {"cudaLaunchKernelExC", 3, "ferry_launch_ex"},
    {"cudaGraphAddKernelNode", 5, "ferry_add_kernel_node"},
    {"cudaGraphKernelNodeSetParams", 2, "ferry_set_kernel_node"},
    {"cudaGraphExecKernelNodeSetParams", 3, "ferry_set_exec_kernel_node"},
    {"cudaGraphAddNode", 5, "ferry_add_node_v1"},
    {"cudaGraphAddNode_v2", 6, "ferry_add_node_v2"},
    {"cudaGraphAddNode", 6, "ferry_add_node"},
    {"cudaGraphNodeSetParams", 2, "ferry_set_node"},
    {"cudaGraphExecNodeSetParams", 3, "ferry_set_exec_node"},
    {"cudaGraphExecDestroy", 1, "ferry_destroy_exec"},
    {"cudaGraphKernelNodeGetParams", 2, "ferry_get_kernel_node"},
    {"cudaGraphClone", 2, "ferry_clone_graph"},
    {"cudaGraphDestroyNode", 1, "ferry_destroy_node"},
    {"cudaGraphDestroy", 1, "ferry_destroy_graph"},
    {"cudaGetKernel", 2, "ferry_get_kernel"},
    {"cudaKernelSetAttributeForDevice", 4, "ferry_set_kernel_attribute"},
    {"cudaFuncSetAttribute", 3, "ferry_set_function_attribute"},
    {"cudaFuncSetCacheConfig", 2, "ferry_set_cache_config"},
};

/// A function that asks about a kernel or configures it, and so must be given
/// the carrier.
struct Query {
  StringLiteral Function;
  unsigned KernelArgument;
};

constexpr Query Queries[] = {
    {"cudaFuncGetAttributes", 1},
    {"cudaFuncSetSharedMemConfig", 0},
    {"cudaOccupancyAvailableDynamicSMemPerBlock", 1},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", 1},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 1},
    {"cudaOccupancyMaxActiveClusters", 1},
    {"cudaOccupancyMaxPotentialClusterSize", 1},
};

/// A function after which the runtime has something to do. Its hook takes no
/// arguments.
struct Notification {
  StringLiteral Function;
  StringLiteral Hook;
};

constexpr Notification Notifications[] = {
    {"cudaDeviceReset", "ferry_after_freeing"},
    {"cudaFree", "ferry_after_freeing"},
    {"cudaFreeAsync", "ferry_after_freeing"},
    {"cudaDeviceSynchronize", "ferry_after_waiting"},
    {"cudaEventSynchronize", "ferry_after_waiting"},
    {"cudaMemcpy", "ferry_after_waiting"},
    {"cudaMemcpyFromSymbol", "ferry_after_waiting"},
    {"cudaStreamSynchronize", "ferry_after_waiting"},
    {"cudaDeviceSetLimit", "ferry_after_setting_limit"},
};

/// Leaves a function alone if the file defines it, or has no use to replace.
void wrapUses(Function &Original, StringRef HookName, FunctionType *HookType,
              function_ref<bool(Use &)> ShouldReplace, HookCaller CallHook) {
  if (!Original.isDeclaration() || none_of(Original.uses(), ShouldReplace))
    return;
  wrapWithWeakHook(Original, ".ferry", HookName, HookType, ShouldReplace,
                   CallHook);
}

void intercept(Function &Original, StringRef HookName, bool PerThread,
               function_ref<bool(Use &)> ShouldReplace) {
  LLVMContext &Context = Original.getContext();
  SmallVector<Type *> Parameters(Original.getFunctionType()->params());
  Parameters.append({Original.getType(), Type::getInt32Ty(Context)});
  wrapUses(Original, HookName,
           FunctionType::get(Original.getReturnType(), Parameters, false),
           ShouldReplace,
           [&](IRBuilder<> &Builder, FunctionCallee Hook,
               SmallVector<Value *> Arguments) {
             Arguments.append({&Original, Builder.getInt32(PerThread)});
             return Builder.CreateCall(Hook, Arguments);
           });
}

void redirectQuery(Function &Original, unsigned KernelArgument) {
  Type *Pointer = Original.getType();
  wrapUses(
      Original, "ferry_carrier_of", FunctionType::get(Pointer, Pointer, false),
      [](Use &) { return true; },
      [&](IRBuilder<> &Builder, FunctionCallee Hook,
          SmallVector<Value *> Arguments) {
        Value *&Kernel = Arguments[KernelArgument];
        Kernel = Builder.CreateCall(Hook, Kernel);
        return Builder.CreateCall(&Original, Arguments);
      });
}

void notifyAfter(Function &Original, StringRef HookName) {
  wrapUses(Original, HookName,
           FunctionType::get(Type::getVoidTy(Original.getContext()), false),
           isDirectCall,
           [&](IRBuilder<> &Builder, FunctionCallee Hook,
               const SmallVector<Value *> &Arguments) {
             Value *Result = Builder.CreateCall(&Original, Arguments);
             Builder.CreateCall(Hook);
             return Result;
           });
}

/// A launch must not take the shadow of a device variable for host data. The
/// host can read a constant's, though, and a large one would grow the file.
void setShadowsApart(Module &M) {
  constexpr uint64_t LargestShadow = 1 << 20;
  for (GlobalVariable *Shadow : findShadows(M))
    if (!Shadow->hasSection() && !Shadow->isConstant() &&
        M.getDataLayout().getTypeAllocSize(Shadow->getValueType()) <=
            LargestShadow)
      Shadow->setSection(format::ShadowSection);
}

} // namespace

bool ferry::interceptLaunches(Module &M, Annotations &Notes) {
  if (Notes.Module.UsesHeap) {
    setShadowsApart(M);
    // A session's variables are in no file, and are copied at each launch.
    if (!Notes.Module.InSession)
      padLargeVariables(M);
    redirectHostCalls(M);
  }
  DenseSet<const Function *> Planned;
  if (!registerManifests(M, Notes, Planned))
    return Notes.Module.UsesHeap;
  escapeRegisteredNames(M);

  auto MayCapture = [&](Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (!Call || !Call->isCallee(&U) || Notes.Manifests.empty())
      return true;
    const Function *Stub = Call->getFunction();
    return Call->getArgOperand(0) != Stub || Planned.contains(Stub);
  };
  for (const Interception &Row : Interceptions)
    for (bool PerThread : {false, true})
      if (Function *F =
              M.getFunction((Row.Function + (PerThread ? "_ptsz" : "")).str());
          F && F->arg_size() == Row.ParameterCount)
        intercept(*F, Row.Hook, PerThread, MayCapture);
  for (const Query &Row : Queries)
    if (Function *F = M.getFunction(Row.Function))
      redirectQuery(*F, Row.KernelArgument);
  for (const Notification &Row : Notifications)
    for (const char *Variant : {"", "_ptsz", "_ptds"})
      if (Function *F = M.getFunction((Row.Function + Variant).str());
          F && F->getReturnType()->isIntegerTy())
        notifyAfter(*F, Row.Hook);
  Notes.Manifests.clear();
  return true;
}
