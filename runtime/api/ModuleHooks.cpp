//===- ModuleHooks.cpp - The hooks for loading and for ferry::touch -------===//

#include "ferry/ferry.h"
#include "runtime/capture/MarkedVariables.h"
#include "runtime/capture/Snapshots.h"
#include "runtime/registry/Registry.h"

using namespace ferry;

void ferry_add_module(const format::ModuleRecord *Module, const rt::Cuda *Api) {
  if (const format::Manifest *Marked = rt::addModule(Module, Api))
    rt::addMarkedVariables(*Module->markedVariables(), *Marked);
}

void ferry_remove_module(const format::ModuleRecord *Module) {
  if (const format::ImageRecord *Marked = Module->markedVariables())
    rt::removeMarkedVariables(*Marked);
  rt::removeModule(Module, rt::dropSnapshotsOf);
}

void ferry_touch__link_with_libferry_rt(const void *Address, size_t Size) {
  rt::dropManualSnapshots(Address, Size);
}
