//===- Frame.h - The layout of a carrier's hidden arguments -----*- C++ -*-===//
//
// A kernel that reads host data gets it through hidden parameters, which follow
// its own. Their bytes, taken together, are the kernel's frame:
//
//   0           8                   DataOffset                     Size
//   | pointer 0 | pointer 1 | ... | | small host data, copied by value |
//
// Each pointer is a parameter of its own, and all the data is one more. If they
// do not fit in CUDA's limit, the frame is spilled: it goes to device memory,
// and the only hidden parameter points to it.
//
// The planner makes a layout, the carrier declares its parameters by it, and
// the runtime passes them by it. It is part of the manifest's version.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_FRAME_H
#define FERRY_FORMAT_FRAME_H

#include <cassert>
#include <cstdint>

namespace ferry::format {

struct FrameLayout {
  static constexpr uint32_t PointerSize = 8;
  /// Of the data's start and of the frame's size.
  static constexpr uint32_t Alignment = 16;

  uint32_t PointerCount = 0;
  uint32_t DataOffset = 0;
  uint32_t Size = 0;
  bool Spilled = false;

  /// A frame that is not spilled, with padding after the pointers and the data.
  static FrameLayout get(uint32_t PointerCount, uint32_t DataSize) {
    auto DataOffset = static_cast<uint32_t>(pad(pointerOffset(PointerCount)));
    return {PointerCount, DataOffset,
            static_cast<uint32_t>(DataOffset + pad(DataSize))};
  }

  bool empty() const { return !Size; }
  uint32_t dataSize() const { return Size - DataOffset; }
  /// Whether the parts of a layout that was read from a file are in order.
  bool isValid() const {
    return uint64_t(PointerSize) * PointerCount <= DataOffset &&
           DataOffset <= Size;
  }
  bool contains(uint64_t Offset, uint64_t Bytes) const {
    return Offset <= Size && Bytes <= Size - Offset;
  }

  static uint32_t pointerOffset(uint32_t Index) { return PointerSize * Index; }
  /// For a kernel that calls into other files: the last pointer leads to the
  /// directory of their frames, which Directory.h describes.
  uint32_t directoryPointerOffset() const {
    assert(PointerCount && "the frame has no pointer for a directory");
    return pointerOffset(PointerCount - 1);
  }

  /// The number of hidden parameters. The pointers come first.
  unsigned parameterCount() const {
    return Spilled ? 1 : PointerCount + (dataSize() != 0);
  }
  bool isDataParameter(unsigned Index) const {
    return !Spilled && Index == PointerCount;
  }
  /// Where in the frame the bytes of the hidden parameter \p Index start.
  uint32_t parameterOffset(unsigned Index) const {
    assert(!Spilled && Index < parameterCount() && "no such parameter");
    return isDataParameter(Index) ? DataOffset : pointerOffset(Index);
  }
  /// The hidden parameter that holds the frame's byte at \p Offset.
  unsigned parameterAt(uint32_t Offset) const {
    assert(!Spilled && Offset < Size && "no parameter holds this byte");
    return Offset < DataOffset ? Offset / PointerSize : PointerCount;
  }
  /// The most bytes that all parameters take, if the kernel's own take
  /// \p OwnBytes and the data is aligned to \p DataAlignment.
  uint64_t parameterBytes(uint64_t OwnBytes, uint64_t DataAlignment) const {
    uint64_t Bytes = pad(OwnBytes, PointerSize);
    if (Spilled)
      return Bytes + PointerSize;
    Bytes += pointerOffset(PointerCount);
    return dataSize() ? pad(Bytes) + (DataAlignment - Alignment) + dataSize()
                      : Bytes;
  }

private:
  static uint64_t pad(uint64_t Bytes, uint64_t To = Alignment) {
    return (Bytes + To - 1) / To * To;
  }
};

} // namespace ferry::format

#endif // FERRY_FORMAT_FRAME_H
