//===- PlanRemarks.cpp - What -Rpass=ferry says of a plan -----------------===//
//
// What a launch copies decides what it costs, and cannot be seen in the source.
// So each root, reference and container of a plan gets a remark:
//
//   kernel 'apply' captures 'gain': 4 bytes, in a kernel parameter
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/CapturePlanner.h"

#include "llvm/IR/Function.h"

using namespace ferry;
using namespace llvm;
using format::None;
using format::Route;

void ferry::emitPlanRemarks(const CapturePlan &Plan, const Function &Kernel,
                            const TypeLayouts &Types) {
  LLVMContext &Context = Kernel.getContext();
  if (!Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled("ferry") &&
      !Context.getLLVMRemarkStreamer())
    return;
  const format::Kernel &K = Plan.Kernel;
  StringRef InFrame = K.Frame.Spilled
                          ? "in a buffer, as the arguments leave no room"
                          : "in a kernel parameter";
  StringRef InBuffer = "in a buffer for each launch";
  SmallVector<bool> Seen(K.Nodes.size());

  auto Remark = [&](const Twine &Name, const Twine &Size, StringRef How) {
    OptimizationRemark R("ferry", "Capture", locate(Context, K.Place),
                         &Kernel.getEntryBlock());
    R << (Twine(Kernel.hasKernelCallingConv() ? "kernel '" : "function '") +
          K.Name + "' captures '" + Name + "': " + Size + ", " + How)
             .str();
    Context.diagnose(R);
  };
  auto Bytes = [](const format::Node &N) {
    return std::to_string(N.Accessed.size()) + " bytes";
  };
  std::function<void(uint32_t, const std::string &)> ExplainLinks =
      [&](uint32_t Node, const std::string &Name) {
        if (std::exchange(Seen[Node], true))
          return;
        for (const format::Link &L : K.Nodes[Node].Links) {
          const format::Node &To = K.Nodes[L.Target];
          format::TypeKind Kind = Types[L.Type].Kind;
          std::string Path = Name + L.Path;
          if (Kind == format::TypeKind::Reference) {
            Remark(Path, Bytes(To), L.FrameOffset == None ? InBuffer : InFrame);
          } else if (Kind == format::TypeKind::Container) {
            Path += "[]";
            Remark(Path, Twine(To.Size) + " bytes an element", InBuffer);
          }
          if (Kind != format::TypeKind::Pointer)
            ExplainLinks(L.Target, Path);
        }
      };

  for (auto [Root, Variable] : zip(K.Roots, Plan.Variables)) {
    Remark(Variable->Info.Name, Bytes(K.Nodes[Root.Node]),
           Root.Kind == Route::Param    ? InFrame
           : Root.Kind == Route::Buffer ? InBuffer
           : Variable->Info.Manual      ? "in a buffer sent after ferry::touch"
                                        : "in a buffer sent once");
    ExplainLinks(Root.Node, Variable->Info.Name);
  }
  for (const format::Argument &A : K.Arguments)
    if (A.Node != None)
      ExplainLinks(A.Node, A.Name);
}
