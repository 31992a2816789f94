//===- WriteBack.cpp - Give the host what a kernel wrote ------------------===//
//
// Each copy that the kernel may have written is compared with what was sent,
// and the host gets only the bytes that differ. So another thread can meanwhile
// write the bytes beside them. Nothing of the host's is changed before all the
// checks have passed.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/WriteBack.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/CopyReport.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/ReturnedPointers.h"
#include "runtime/capture/WriteCheck.h"
#include "runtime/memory/ParallelCopy.h"

using namespace ferry;
using namespace ferry::rt;

static cudaError_t checkUnmarkedBytes(const CaptureGraph &Graph,
                                      const KernelChanges &Changes) {
  const char *Lost = nullptr;
  for (const ReturnedSpan &S : Changes.spans())
    Graph.Marked.split(S, [&](HostRange Part, bool IsMarked) {
      if (Lost || IsMarked || !Changes.hasChanged(Part))
        return;
      size_t At = Part.Begin - S.Begin;
      Lost = S.Begin +
             (std::mismatch(S.Before + At, S.Before + S.size(), S.After + At)
                  .first -
              S.Before);
    });
  if (!Lost)
    return cudaSuccess;
  if (Graph.Constant.contains({Lost, Lost + 1}))
    return refuse(*Graph.ThePlan,
                  "it wrote '" + pathToByte(Graph, Lost) +
                      "', which is a constant, or a variable that it was "
                      "compiled to only read, so nothing was written back",
                  "declare the variable [[ferry::writeback]], or reach it only "
                  "through the pointer");
  return refuse(*Graph.ThePlan,
                "it wrote '" + pathToByte(Graph, Lost) +
                    "', a part that does not come back, so nothing was written "
                    "back",
                writeBackFix(Graph, regionOfByte(Graph, Lost)));
}

cudaError_t rt::writeBack(BufferPacker &Packer, KernelChanges &Changes,
                          DeviceContext &From, cudaStream_t Stream) {
  const CaptureGraph &Graph = Packer.placement().graph();
  assert(!Graph.Returned.empty() && "nothing is written back");
  FERRY_TRY(Changes.download(Packer, Stream));
  FERRY_TRY(checkUnmarkedBytes(Graph, Changes));
  FERRY_TRY(restorePointers(Packer, Changes));

  for (const ReturnedSpan &S : Changes.spans()) {
    auto Store = [&](size_t At, const char *Before, const char *After,
                     size_t Size) {
      copyChanges(const_cast<char *>(S.Begin) + At, Before, After, Size,
                  S.WriteUnit);
    };
    if (S.Before)
      Store(0, S.Before, S.After, S.size());
    else
      FERRY_TRY(From.staging().downloadPair(
          Graph.ThePlan->Api, S.Original, S.OnDevice, S.size(), Stream, Store));
  }
  if (isTracing())
    traceWriteBack(Packer.placement());
  return cudaSuccess;
}
