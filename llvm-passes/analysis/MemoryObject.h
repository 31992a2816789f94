//===- MemoryObject.h - One abstract object ---------------------*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_MEMORYOBJECT_H
#define FERRY_PASSES_ANALYSIS_MEMORYOBJECT_H

#include "llvm-passes/analysis/PointerFields.h"
#include "llvm-passes/analysis/PointsTo.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

/// An invocation of a function, as far as memory needs to know it.
struct Dependent {
  virtual ~Dependent() = default;
  /// An object that this has read holds more than it did.
  virtual void invalidate() = 0;
  virtual CallChain chainTo(const llvm::Instruction &I) const = 0;
};

/// An instruction in one invocation.
struct Access {
  Dependent *User;
  const llvm::Instruction *Instruction;

  CallChain callChain() const { return User->chainTo(*Instruction); }
};

struct MemoryObject {
  enum Origin : uint8_t {
    Unknown,  ///< Device memory that the analysis knows nothing about.
    Local,    ///< A stack slot, an aggregate value or a __shared__ variable.
    Device,   ///< A variable in device memory.
    Function, ///< Device code.
    Argument, ///< A kernel argument that can lead to host data.
    // The rest is host data.
    Variable,
    Referent, ///< Of a reference or `this`.
    Contents, ///< Of a container.
    Pointee,  ///< Of a raw pointer, so most often device memory after all.
    Code      ///< Of a function pointer, or a virtual table.
  };
  struct Cell {
    StridedInterval At;
    PointsToSet Pointees;
  };
  struct Edge {
    PointerField Through;
    MemoryObject *To = nullptr;
  };
  struct Write {
    StridedInterval At;
    int64_t Size = 0;
    CallChain Chain;
  };

  Origin Kind = Unknown;
  const llvm::Value *Source = nullptr; ///< The global or the argument.
  llvm::SmallVector<Cell, 0> Cells;
  llvm::SmallSetVector<Dependent *, 2> Readers;
  bool Escaped = false;

  // For an argument and for host data.
  uint32_t Type = format::None;
  MemoryObject *Parent = nullptr;
  int64_t EdgeInParent = 0;
  /// By the slot's index, or for a pointer in untyped storage by -1 - offset.
  std::map<int64_t, Edge> Edges;
  format::Node Use; ///< Without links.
  llvm::MapVector<const llvm::Instruction *, Write> Writes;
  CallChain FirstAccess, CapturedAt;
  bool Complete = false; ///< Nothing outside it can be reached through it.
  bool Indexed = false;  ///< Accessed at an offset that varies.
  bool NeedsGlobalMemory = false; ///< Would not work in a kernel parameter.

  bool isHostData() const { return Kind >= Variable; }
  bool isArray() const { return Kind == Contents || Kind == Pointee; }
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_MEMORYOBJECT_H
