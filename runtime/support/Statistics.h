//===- Statistics.h - The totals of ferry::stats() --------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_SUPPORT_STATISTICS_H
#define FERRY_RUNTIME_SUPPORT_STATISTICS_H

#include <atomic>
#include <cstdint>

namespace ferry::rt {

inline std::atomic<uint64_t> BytesToDevice, BytesToHost, Specializations;

} // namespace ferry::rt

#endif // FERRY_RUNTIME_SUPPORT_STATISTICS_H
