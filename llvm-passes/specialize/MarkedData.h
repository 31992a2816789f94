//===- MarkedData.h - The marked bytes in a kernel's reach ------*- C++ -*-===//

#ifndef FERRY_PASSES_SPECIALIZE_MARKEDDATA_H
#define FERRY_PASSES_SPECIALIZE_MARKEDDATA_H

#include "llvm-passes/Metadata.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Value.h"

namespace ferry {

/// One marked declaration, in one object.
struct MarkedValue {
  struct Byte {
    /// None is marked in padding, or where the launch copies nothing.
    uint8_t Marked = 0;
    uint8_t Read = 0; ///< findReads() sets these bits.
    enum : uint8_t { Number, BitField, Function, FunctionRest } Is = Number;
    /// The outermost array around it, from the start of the value.
    format::Interval Array;
  };
  format::KnownValue Whole;
  std::vector<Byte> Bytes;
  /// The loads and the parameters whose value is some of these bytes.
  llvm::SmallVector<const llvm::Value *> Readers;
};

struct MarkedData {
  std::vector<MarkedValue> Values;
  std::vector<format::KnownPointer> Pointers;
  /// The name of each declaration that stays live, with the reason.
  std::vector<std::pair<std::string, const char *>> Missed;
};

/// Finds the marked values in the plans of one module's kernels. A value must
/// be in an object of which a launch has only one. So the search goes through
/// references and pointers to single objects, but not through containers.
class MarkFinder {
public:
  explicit MarkFinder(const std::vector<format::Type> &Types) : Types(Types) {}

  /// Whether an argument of this kind has a mark within its own bytes.
  bool isMarked(const format::Argument &A) {
    return A.Specialize || (A.Type != format::None && hasMarks(A.Type));
  }

  /// For suggestions, every number that has no mark is taken instead.
  enum Wanted : bool { Marked, Unmarked };
  /// \p Variables are parallel to the plan's roots.
  MarkedData find(const llvm::Function &Carrier, const format::Kernel &Plan,
                  llvm::ArrayRef<const GlobalNote *> Variables, Wanted Which);

private:
  friend class MarkSearch;
  bool hasMarks(uint32_t Type);

  const std::vector<format::Type> &Types;
  llvm::DenseMap<uint32_t, bool> HasMarks;
};

/// Finds the bytes of \p Data that \p Kernel may read. It must come from
/// extractKernel().
void findReads(llvm::Function &Kernel, MarkedData &Data);

/// The runs of bytes that findReads() has found in \p Value.
std::vector<format::KnownValue> splitReads(const MarkedValue &Value);

} // namespace ferry

#endif // FERRY_PASSES_SPECIALIZE_MARKEDDATA_H
