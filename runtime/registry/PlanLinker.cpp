//===- PlanLinker.cpp - One plan for a kernel and its callees -------------===//
//
// With -fgpu-rdc, what a kernel reads is known only once all files are loaded.
// The kernel's frame then grows by a directory and the frames of its callees,
// as runtime/format/Directory.h describes.
//
//===----------------------------------------------------------------------===//

#include "runtime/registry/PlanLinker.h"

#include "runtime/format/Directory.h"

#include <algorithm>
#include <set>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// Where the types and the variables of one file start in the linked manifest.
struct Shift {
  uint32_t Type, Variable;
};

std::vector<const Plan *> findCallees(const Plan &Kernel,
                                      const Exports &Known) {
  std::vector<const Plan *> Reached = {&Kernel};
  std::set<std::string> Seen;
  for (size_t I = 0; I < Reached.size(); ++I)
    for (const std::string &Symbol : Reached[I]->Kernel.Calls)
      if (Seen.insert(Symbol).second)
        for (auto [At, End] = Known.equal_range(Symbol); At != End; ++At)
          Reached.push_back(At->second);
  Reached.erase(Reached.begin());
  return Reached;
}

bool readSameVariables(const Plan &A, const Plan &B) {
  return std::equal(A.Kernel.Roots.begin(), A.Kernel.Roots.end(),
                    B.Kernel.Roots.begin(), B.Kernel.Roots.end(),
                    [&](const format::Root &X, const format::Root &Y) {
                      return A.Image.Variables[X.Variable].Address ==
                             B.Image.Variables[Y.Variable].Address;
                    });
}

Shift addFile(LinkedPlan &To, const Plan &From) {
  Shift By = {uint32_t(To.Types.size()), uint32_t(To.Variables.size())};
  for (size_t I = 0; I < From.Manifest.Types.size(); ++I) {
    format::Type &Type = To.Manifest.Types.emplace_back(From.Manifest.Types[I]);
    if (Type.Element != format::None)
      Type.Element += By.Type;
    for (format::Field &Field : Type.Fields)
      Field.Type += By.Type;
    To.Types.push_back(From.Image.Types[I]);
  }
  for (size_t I = 0; I < From.Manifest.Variables.size(); ++I) {
    To.Manifest.Variables.emplace_back(From.Manifest.Variables[I]).Type +=
        By.Type;
    To.Variables.push_back(From.Image.Variables[I]);
  }
  return By;
}

void addFunction(format::Kernel &To, const format::Kernel &From, Shift By,
                 uint32_t FrameStart) {
  auto FirstNode = static_cast<uint32_t>(To.Nodes.size());
  for (const format::Node &Node : From.Nodes) {
    format::Node &Added = To.Nodes.emplace_back(Node);
    for (format::Link &Link : Added.Links) {
      Link.Type += By.Type;
      Link.Target += FirstNode;
    }
    if (Added.Type != format::None)
      Added.Type += By.Type;
    for (format::Part &Variant : Added.Variants)
      Variant.Type += By.Type;
    // Only the kernel's own file can tell where its code is on the device.
    Added.Cases.erase(std::remove_if(Added.Cases.begin(), Added.Cases.end(),
                                     [&](const format::Case &Case) {
                                       return By.Type &&
                                              Case.Code != format::None;
                                     }),
                      Added.Cases.end());
    for (format::Case &Case : Added.Cases)
      if (Case.View != format::None)
        Case.View += FirstNode;
  }
  for (const format::Root &Root : From.Roots)
    To.Roots.push_back({Root.Variable + By.Variable, Root.Node + FirstNode,
                        Root.Kind, Root.FrameOffset + FrameStart});
}

} // namespace

std::unique_ptr<LinkedPlan> rt::link(const Plan &Kernel, const Exports &Known) {
  auto Linked = std::make_unique<LinkedPlan>();
  format::Kernel &K = Linked->Manifest.Kernels.emplace_back(Kernel.Kernel);
  std::vector<const Plan *> Readers;
  std::map<uint64_t, const Plan *> ByKey;
  const std::string *Ambiguous = nullptr;
  StackNeed Stack = Kernel.Stack;
  for (const Plan *Callee : findCallees(Kernel, Known)) {
    K.UsesHeap |= Callee->Kernel.UsesHeap;
    K.Recurses |= Callee->Kernel.Recurses;
    K.WritesLog |= Callee->Kernel.WritesLog;
    Stack.cover(Callee->Stack);
    if (Callee->Kernel.Roots.empty())
      continue;
    // One file has the same export for several architectures.
    auto [Known, IsNew] = ByKey.try_emplace(Callee->Kernel.Key, Callee);
    if (IsNew)
      Readers.push_back(Callee);
    else if (!readSameVariables(*Known->second, *Callee))
      Ambiguous = &Callee->Kernel.Name;
  }
  if (Readers.empty() && !K.Recurses && !K.WritesLog)
    return nullptr;

  std::map<const format::Manifest *, Shift> Files = {
      {&Kernel.Manifest, addFile(*Linked, Kernel)}};
  Linked->Whole = std::make_unique<Plan>(
      Plan{Kernel.Api, Linked->Image, Linked->Manifest, K, Kernel.Launched,
           Kernel.Handle, Kernel.SetUpKernel, Kernel.Code, Stack});
  Linked->Manifest.Code = Kernel.Manifest.Code;
  std::vector<uint64_t> &Directory = Linked->Whole->Directory;
  uint32_t &FrameSize = Linked->Whole->FrameSize;
  Linked->Whole->Ambiguous = Ambiguous;
  if (!Readers.empty())
    Directory = format::emptyDirectory(Readers.size());
  FrameSize += Directory.size() * sizeof(uint64_t);
  for (const Plan *Reader : Readers) {
    if (!Files.count(&Reader->Manifest))
      Files[&Reader->Manifest] = addFile(*Linked, *Reader);
    format::enter(Directory, Reader->Kernel.Key, FrameSize - K.Frame.Size);
    addFunction(K, Reader->Kernel, Files[&Reader->Manifest], FrameSize);
    FrameSize += Reader->Kernel.Frame.Size;
  }
  Linked->Image.Variables = Linked->Variables.data();
  Linked->Image.Types = Linked->Types.data();
  return Linked;
}
