//===- ErrorLog.h - What kernels print to stderr ----------------*- C++ -*-===//
//
// CUDA's printf can only write to stdout. So the runtime maps a ring buffer of
// host memory into each context. Kernels append messages to it, and the host
// formats them when it has waited for the device.
//
// A message starts at a multiple of 8 bytes with its size, a word that is
// written last. Pieces follow, up to a zero byte. Each has:
//
//   a PieceKind
//   text, or one conversion such as "%-*.3f", with a terminator
//   8 bytes for each `*` in a conversion
//   8 bytes for a number, or a string with a terminator
//
// This is part of the manifest's version. The device's library, in C, includes
// it too.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_FORMAT_ERRORLOG_H
#define FERRY_FORMAT_ERRORLOG_H

enum { ErrorLogCapacity = 1 << 20 };

enum PieceKind { TextPiece = 1, IntPiece, LongPiece, DoublePiece, StringPiece };

/// Positions count bytes from the start of the program, and wrap in Bytes.
struct ErrorLog {
  /// Threads add a message's size here, and take it back if it does not fit.
  unsigned long long Claimed;
  unsigned long long Head;
  unsigned long long Dropped; ///< The number of messages that did not fit.
  /// Only the host writes this. All bytes that are free hold zeros.
  unsigned long long Tail;
  unsigned char Bytes[ErrorLogCapacity];
};

#endif // FERRY_FORMAT_ERRORLOG_H
