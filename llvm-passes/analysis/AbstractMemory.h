//===- AbstractMemory.h - The objects that a kernel can reach ---*- C++ -*-===//
//
// The memory model of the access analysis. An object is a stack slot, a device
// variable or a piece of host data. It remembers the pointers stored in it,
// by offset but in no order. Host data also holds the pointers that its type
// declares, and loading one of those brings a further host object into being.
//
// Everything here only grows, so the analysis ends.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
#define FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H

#include "llvm-passes/analysis/PointerFields.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

namespace ferry {

struct MemoryObject;

/// Where a pointer may point, within one object.
struct PointsTo {
  /// In an array of unknown length: which element, compared with the one that
  /// the host's pointer names. At then counts from the start of an element.
  enum Position : uint8_t { Before = 1, Same = 2, After = 4, Anywhere = 7 };

  MemoryObject *Object = nullptr;
  StridedInterval At;
  uint8_t Element = Same;
  uint8_t JoinCount = 0;

  PointsTo operator+(const StridedInterval &Step) const;
};

class PointsToSet : public llvm::SmallVector<PointsTo, 1> {
public:
  PointsToSet() = default;
  explicit PointsToSet(MemoryObject *Object) { push_back({Object, {}}); }

  /// Both say whether the set grew.
  bool add(const PointsTo &T);
  bool add(const PointsToSet &Others);
  PointsToSet operator+(const StridedInterval &Step) const;
};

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

class AbstractMemory {
public:
  explicit AbstractMemory(TypeLayouts &Types);

  MemoryObject *unknown() { return &Objects.front(); }
  MemoryObject *create(MemoryObject::Origin Kind,
                       const llvm::Value *Source = nullptr,
                       uint32_t Type = format::None);
  std::deque<MemoryObject> &objects() { return Objects; }

  enum class LoadKind { Pointer, Integer, Other };
  PointsToSet load(const PointsToSet &From, int64_t Size, LoadKind What,
                   Access By);
  void store(const PointsToSet &To, int64_t Size, const PointsToSet &Value,
             Access By);
  /// A \p Size of StridedInterval::Unbounded is one that is not known.
  void copy(const PointsToSet &To, const PointsToSet &From, int64_t Size,
            Access By);
  /// Gives a device variable its initial value.
  void initialize(MemoryObject &Object, int64_t Offset,
                  const PointsToSet &Value);

  /// Code that the analysis cannot see may read all of \p Pointers. If \p
  /// MayBeCaptured it may also do worse, which deserves a warning.
  void escape(const PointsToSet &Pointers, bool MayBeCaptured, Access By);
  void compare(const PointsToSet &Left, const PointsToSet &Right);

private:
  format::Interval bytesAt(const PointsTo &T, int64_t Size) const;
  format::Interval recordAccess(const PointsTo &T, int64_t Size, Access By);
  void recordWrite(const PointsTo &T, int64_t Size, Access By);
  void storePointers(MemoryObject &Object, const StridedInterval &At,
                     const PointsToSet &Value, Access By);
  bool addCell(MemoryObject &Object, const StridedInterval &At,
               const PointsToSet &Value);
  /// The pointers that the type of T's object has in these bytes.
  llvm::SmallVector<MemoryObject::Cell> declaredPointers(const PointsTo &T,
                                                         int64_t Size);
  MemoryObject *followUntyped(const PointsTo &T);
  MemoryObject *follow(MemoryObject &From, int64_t Key,
                       const PointerField &Through, format::Interval Loaded);

  TypeLayouts &Types;
  std::deque<MemoryObject> Objects;
  /// The first object made for each slot of each type.
  std::map<std::pair<uint32_t, int64_t>, MemoryObject *> FirstOfField;
  unsigned HostObjects = 0;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ABSTRACTMEMORY_H
