//===- ModuleHooks.cpp - The hooks for loading and for ferry.h ------------===//

#include "ferry/ferry.h"
#include "runtime/capture/MarkedVariables.h"
#include "runtime/capture/Snapshots.h"
#include "runtime/registry/Registry.h"
#include "runtime/resident/MirrorTable.h"
#include "runtime/support/Statistics.h"
#include "runtime/variants/VariantSet.h"

using namespace ferry;

void ferry_add_module(const format::ModuleRecord *Module, const rt::Cuda *Api) {
  if (const format::Manifest *Marked = rt::addModule(Module, Api))
    rt::addMarkedVariables(*Module->markedVariables(), *Marked);
}

void ferry_remove_module(const format::ModuleRecord *Module) {
  rt::forgetModules();
  if (const format::ImageRecord *Marked = Module->markedVariables())
    rt::removeMarkedVariables(*Marked);
  rt::removeModule(Module, [](const rt::Plan &P) {
    rt::dropSnapshotsOf(P);
    rt::VariantSet::destroy(P);
  });
}

void ferry_touch__link_with_libferry_rt(const void *Address, size_t Size) {
  rt::dropManualSnapshots(Address, Size);
}

uint64_t ferry_total__link_with_libferry_rt(int Which) {
  return Which == 0   ? rt::BytesToDevice.load()
         : Which == 1 ? rt::BytesToHost.load()
         : Which == 2 ? rt::Specializations.load()
                      : 0;
}
