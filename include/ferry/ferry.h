//===- ferry/ferry.h - Ferry's interface for programs -----------*- C++ -*-===//
//
// A program needs this header only for [[ferry::manual]] data, for statistics,
// and to teach Ferry a container. It can be included from CUDA and from plain
// C++.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

#include <cstddef>
#include <cstdint>

extern "C" __attribute__((visibility("default"))) void
ferry_touch__link_with_libferry_rt(const void *Address, std::size_t Size);

extern "C" __attribute__((visibility("default"))) std::uint64_t
ferry_total__link_with_libferry_rt(int Which);

namespace ferry {

/// The totals of this process so far. The tag changes with the members, so that
/// older objects keep their own stats().
struct [[gnu::abi_tag("v2")]] statistics {
  /// What Ferry has copied in each direction. Kernel parameters do not count.
  std::uint64_t bytes_to_device, bytes_to_host;
  /// The variants of kernels that were compiled, or loaded from the disk cache.
  std::uint64_t specializations;
};

inline statistics stats() {
  return {ferry_total__link_with_libferry_rt(0),
          ferry_total__link_with_libferry_rt(1),
          ferry_total__link_with_libferry_rt(2)};
}

/// Says that a [[ferry::manual]] variable has changed, so that the next launch
/// that reads it copies it again. Touching one member or element copies the
/// whole variable. Launches in flight keep the old values.
template <class T> void touch(const T &Variable) {
  ferry_touch__link_with_libferry_rt(__builtin_addressof(Variable), sizeof(T));
}

/// Specialize this for a class that points to contiguous elements, and a launch
/// copies the elements along with the object:
///
///   template <> struct ferry::container_traits<Samples> {
///     using element_type = float;
///     static const float *data(const Samples &S) { return S.first; }
///     static std::size_t size(const Samples &S) { return S.count; }
///   };
///
/// Both functions run on the host at each launch. Every member of the class
/// that is a pointer to element_type or to void must be null or point to one of
/// the elements, or just past the last. The second template parameter is for
/// std::enable_if.
template <class T, class Enable = void> struct container_traits;

namespace detail {
/// The plugin instantiates this for each such class that a kernel reads.
template <class T>
const void *contents(const void *Container, std::size_t *Count) {
  const T &Typed = *static_cast<const T *>(Container);
  *Count = static_cast<std::size_t>(container_traits<T>::size(Typed));
  return container_traits<T>::data(Typed);
}
} // namespace detail

} // namespace ferry

#endif // FERRY_FERRY_H
