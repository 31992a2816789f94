//===- DeviceValues.h - Fetch a value that is to be printed -----*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_DEVICEVALUES_H
#define FERRY_TOOLS_SESSION_RUN_DEVICEVALUES_H

#include "tools/session/run/CudaCalls.h"

#include <string>

namespace ferry::repl {

/// Is thrown through the cell if the device does not give a value.
struct UnreadableValue {
  std::string Reason;
};

/// The functions with which <ferry/cell_values.h> reads memory.
Interposers deviceValueFunctions();

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_DEVICEVALUES_H
