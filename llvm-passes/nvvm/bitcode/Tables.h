//===- Tables.h - What the records of a module refer to ---------*- C++ -*-===//
//
// Bitcode lists types, attributes, constants and metadata ahead of the code
// that uses them. So a module is written twice. The dry run fills these
// tables and writes nothing; after it, every number is known.
//
// Every `ptr` is written as `i8*`. Where LLVM 7 needs another pointer, its type
// is a TypedPointerType here. `half` and `bfloat` are written as `i16`.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_NVVM_BITCODE_TABLES_H
#define FERRY_PASSES_NVVM_BITCODE_TABLES_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/UniqueVector.h"
#include "llvm/Bitcode/LLVMBitCodes.h"
#include "llvm/Bitstream/BitstreamWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace ferry::nvvm::bitcode {

using Fields = llvm::SmallVector<uint64_t, 8>;

/// Writes nothing in the dry run, when it has no BitstreamWriter.
struct Stream {
  llvm::BitstreamWriter *Out = nullptr;

  void record(unsigned Code, llvm::ArrayRef<uint64_t> Values) const {
    if (Out)
      Out->EmitRecord(Code, Values);
  }
  void text(unsigned Code, llvm::StringRef Text, Fields Before = {}) const {
    llvm::append_range(Before, Text.bytes());
    record(Code, Before);
  }
  void block(unsigned Id, llvm::function_ref<void()> Body) const {
    if (Out)
      Out->EnterSubblock(Id, 3);
    Body();
    if (Out)
      Out->ExitBlock();
  }
};

inline uint64_t encodeSigned(int64_t Value) {
  auto Bits = static_cast<uint64_t>(Value);
  return Value >= 0 ? Bits << 1 : -Bits << 1 | 1;
}
/// Of a cast or a binary operator.
unsigned encodeOpcode(unsigned Opcode);

llvm::Type *pointerTo(llvm::Type *Pointee, unsigned AddressSpace);
/// Gives `byval`, `sret` and `byref` parameters their pointee's type.
llvm::FunctionType *typed(llvm::FunctionType *T,
                          llvm::AttributeList Attributes);
/// The type that LLVM 7 gives \p V.
llvm::Type *naturalType(const llvm::Value &V);

class TypeTable {
public:
  unsigned id(llvm::Type *T);
  void write(const Stream &Out) const;

private:
  struct Entry {
    unsigned Code;
    Fields Values;
    llvm::StringRef Name = {};
  };
  Entry describe(llvm::Type *T);

  llvm::DenseMap<llvm::Type *, unsigned> Ids;
  std::vector<Entry> Entries;
};

class AttributeTable {
public:
  /// 0 stands for no attributes.
  unsigned id(llvm::AttributeList List);
  void write(const Stream &Out) const;

private:
  llvm::DenseMap<llvm::AttributeList, unsigned> Ids;
  llvm::UniqueVector<Fields> Groups, Lists;
};

/// The globals, then all constants, also those that only one function uses.
class ValueTable {
public:
  /// \p Extra numbers are kept free after those of the module's globals.
  ValueTable(const llvm::Module &M, TypeTable &Types, unsigned Extra);

  /// A constant or inline assembly, cast to \p As if that is another pointer.
  unsigned id(const llvm::Value &V, llvm::Type *As);
  unsigned id(const llvm::Value &V) { return id(V, V.getType()); }
  unsigned size() const { return Globals + Entries.size(); }
  void write(const Stream &Out) const;

private:
  struct Entry {
    unsigned Type, Code;
    Fields Values;
  };
  unsigned add(llvm::Type *T, unsigned Code, Fields Values);
  unsigned addConstant(const llvm::Constant &C);
  unsigned addExpression(const llvm::ConstantExpr &E);
  unsigned addAssembly(const llvm::InlineAsm &Asm);

  TypeTable &Types;
  unsigned Globals = 0;
  llvm::DenseMap<std::pair<const llvm::Value *, llvm::Type *>, unsigned> Ids;
  std::vector<Entry> Entries;
};

/// The strings, then the values and nodes.
class MetadataTable {
public:
  MetadataTable(TypeTable &Types, ValueTable &Values)
      : Types(Types), Values(Values) {}

  /// One more than the number of \p MD, or 0 for what is left out.
  uint64_t reference(const llvm::Metadata *MD);
  uint64_t id(const llvm::Metadata *MD) { return reference(MD) - 1; }
  unsigned size() const { return Strings.size() + Nodes.size(); }
  /// In the dry run this must come last, because it follows the references.
  void write(const Stream &Out);

private:
  void writeNode(const Stream &Out, const llvm::Metadata &MD);

  TypeTable &Types;
  ValueTable &Values;
  llvm::MapVector<const llvm::Metadata *, unsigned> Strings, Nodes;
};

struct Tables {
  explicit Tables(const llvm::Module &M)
      : Values(M, Types, std::size(DebugIntrinsics)), Metadata(Types, Values),
        FirstDebugIntrinsic(M.global_size() + M.size()) {}

  static constexpr llvm::StringLiteral DebugIntrinsics[] = {"llvm.dbg.declare",
                                                            "llvm.dbg.value"};
  static llvm::FunctionType *debugIntrinsicType(llvm::LLVMContext &Context) {
    llvm::Type *MD = llvm::Type::getMetadataTy(Context);
    return llvm::FunctionType::get(llvm::Type::getVoidTy(Context), {MD, MD, MD},
                                   false);
  }

  TypeTable Types;
  AttributeTable Attributes;
  ValueTable Values;
  MetadataTable Metadata;
  unsigned FirstDebugIntrinsic;
};

/// The kinds of metadata that can be attached.
enum AttachmentKind : unsigned { DebugAttachment, LoopAttachment };

} // namespace ferry::nvvm::bitcode

#endif // FERRY_PASSES_NVVM_BITCODE_TABLES_H
