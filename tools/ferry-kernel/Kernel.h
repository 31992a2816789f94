//===- Kernel.h - Answer Jupyter's requests with a session ------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_KERNEL_KERNEL_H
#define FERRY_TOOLS_FERRY_KERNEL_KERNEL_H

#include "ferry/session.h"

#include <xeus/xinterpreter.hpp>

namespace ferry::jupyter {

std::unique_ptr<xeus::xinterpreter> makeKernel(session_options Options);

} // namespace ferry::jupyter

#endif // FERRY_TOOLS_FERRY_KERNEL_KERNEL_H
