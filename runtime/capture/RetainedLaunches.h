//===- RetainedLaunches.h - The launches that can be repeated ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_RETAINEDLAUNCHES_H
#define FERRY_RUNTIME_CAPTURE_RETAINEDLAUNCHES_H

namespace ferry::rt {

/// Frees the buffers and the graphs of all launches that are not under way.
void dropRetainedLaunches();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_RETAINEDLAUNCHES_H
