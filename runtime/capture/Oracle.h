//===- Oracle.h - Tell the simulator what was carried -----------*- C++ -*-===//
//
// On a GPU, these do nothing. runtime/sim/CarriedBytes.h is their other half.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_ORACLE_H
#define FERRY_RUNTIME_CAPTURE_ORACLE_H

#include "runtime/capture/BufferPacker.h"

namespace ferry::rt {

/// Lets kernels read the copies in the buffer of \p Packer, and write those of
/// the host bytes \p Returned. Any other access to the buffer is a fault.
void describeBuffer(const BufferPacker &Packer, const RangeSet &Returned);

/// Does the same for the data in \p Frame, which the next launch of \p P passes
/// as a parameter. \returns that parameter if it was described.
const char *describeFrame(const Plan &P, const char *Frame);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_ORACLE_H
