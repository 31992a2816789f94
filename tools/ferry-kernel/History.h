//===- History.h - Answer requests for earlier cells ------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_KERNEL_HISTORY_H
#define FERRY_TOOLS_FERRY_KERNEL_HISTORY_H

#include <memory>
#include <xeus/xhistory_manager.hpp>

namespace ferry::jupyter {

/// Keeps the cells of this run. xeus's own history gives numbers as strings,
/// and counts a range from zero, which the specification does not allow.
std::unique_ptr<xeus::xhistory_manager> makeHistory();

} // namespace ferry::jupyter

#endif // FERRY_TOOLS_FERRY_KERNEL_HISTORY_H
