//===- LaunchValues.h - The marked values of one launch ---------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHVALUES_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHVALUES_H

#include "runtime/capture/CaptureGraph.h"
#include "runtime/variants/VariantSet.h"

namespace ferry::rt {

/// Finds the bytes that the kernel will see for each format::KnownValue. One
/// that the host cannot be sure of, as in device memory, stays live.
class LaunchValues {
public:
  /// For a launch that has only filled \p Frame.
  void locate(const Plan &P, const char *Frame);
  /// For any other, before its large blocks become mirrors.
  void locate(const CaptureGraph &Graph);

  /// Reads the values, once the frame and \p Arguments are complete. It may be
  /// called again if the launch is repeated. \returns null if none is known.
  const std::string *key(const Plan &P, void **Arguments, VariantSet &Variants,
                         DeviceContext &Context);

private:
  struct Source {
    /// Null if it stays live, or is in the kernel's own arguments.
    const char *Bytes = nullptr;
    /// The device's address, if Bytes hold the host's address of a function.
    const char *Function = nullptr;
  };
  static Source find(const CaptureGraph &Graph,
                     const format::KnownValue &Value);

  std::vector<Source> Sources;
  std::string Key;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHVALUES_H
