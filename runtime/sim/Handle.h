//===- Handle.h - Objects that the program holds by address -----*- C++ -*-===//

#ifndef FERRY_SIM_HANDLE_H
#define FERRY_SIM_HANDLE_H

#include "llvm/ADT/DenseSet.h"

namespace ferry::sim {

/// A base of each class that one of CUDA's handles points to. It tells a handle
/// that is null, destroyed or made up from one that is in use. All of it needs
/// the machine's lock.
template <class T> class Handle {
public:
  static bool exists(const T *Object) {
    return Object && all().contains(Object);
  }
  /// Destroys the objects for which \p Goes holds.
  template <class Test> static void destroyIf(Test Goes) {
    for (Handle *Each : llvm::DenseSet<Handle *>(all()))
      if (Goes(*static_cast<T *>(Each)))
        delete static_cast<T *>(Each);
  }
  Handle(const Handle &) = delete;
  Handle &operator=(const Handle &) = delete;

private:
  friend T;
  Handle() { all().insert(this); }
  ~Handle() { all().erase(this); }

  static llvm::DenseSet<Handle *> &all() {
    static auto &Only = *new llvm::DenseSet<Handle *>;
    return Only;
  }
};

} // namespace ferry::sim

#endif // FERRY_SIM_HANDLE_H
