//===- PlanLinker.h - One plan for a kernel and its callees -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_REGISTRY_PLANLINKER_H
#define FERRY_RUNTIME_REGISTRY_PLANLINKER_H

#include "runtime/registry/Plan.h"

#include <map>
#include <memory>

namespace ferry::rt {

/// The plans of the exported functions of all files, by symbol.
using Exports = std::multimap<std::string, const Plan *>;

/// A kernel's plan together with those of the functions that it may call in
/// other files, as if one file held them all.
struct LinkedPlan {
  format::Manifest Manifest;
  std::vector<format::VariableRecord> Variables;
  std::vector<format::ContentsFunction> Types;
  format::ImageRecord Image = {};
  std::unique_ptr<Plan> Whole;
};

/// \returns null if none of the functions needs anything.
std::unique_ptr<LinkedPlan> link(const Plan &Kernel, const Exports &Known);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_REGISTRY_PLANLINKER_H
