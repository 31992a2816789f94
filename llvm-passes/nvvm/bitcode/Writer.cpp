//===- Writer.cpp - Write a module as LLVM 7 bitcode ----------------------===//

#include "llvm-passes/nvvm/bitcode/Writer.h"

#include "llvm-passes/nvvm/bitcode/FunctionWriter.h"
#include "llvm/IR/DebugInfoMetadata.h"

#include <deque>

using namespace ferry::nvvm;
using namespace ferry::nvvm::bitcode;
using namespace llvm;

namespace {

/// LLVM 7's spelling of the layout. libNVVM accepts no other.
constexpr StringLiteral LegacyLayout =
    "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-"
    "f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64";

uint64_t encodeLinkage(const GlobalValue &Global) {
  static constexpr std::pair<GlobalValue::LinkageTypes, uint64_t> Codes[] = {
      {GlobalValue::AppendingLinkage, 2},
      {GlobalValue::InternalLinkage, 3},
      {GlobalValue::ExternalWeakLinkage, 7},
      {GlobalValue::CommonLinkage, 8},
      {GlobalValue::PrivateLinkage, 9},
      {GlobalValue::AvailableExternallyLinkage, 12},
      {GlobalValue::WeakAnyLinkage, 16},
      {GlobalValue::WeakODRLinkage, 17},
      {GlobalValue::LinkOnceAnyLinkage, 18},
      {GlobalValue::LinkOnceODRLinkage, 19}};
  for (auto [Linkage, Code] : Codes)
    if (Global.getLinkage() == Linkage)
      return Code;
  return 0;
}

class ModuleWriter {
public:
  explicit ModuleWriter(const Module &M) : M(M), All(M) {
    for (const Function &F : M)
      if (!F.isDeclaration())
        Bodies.emplace_back(F, All, Out);
  }

  std::string run();

private:
  /// The offset and the length of \p Name in the string table.
  Fields named(StringRef Name, ArrayRef<uint64_t> Rest);
  void writeGlobals();
  void writeNamedMetadata();
  void writeBodies();
  void writeModule();

  const Module &M;
  Stream Out;
  Tables All;
  std::deque<FunctionWriter> Bodies;
  std::string Names;
};

} // namespace

Fields ModuleWriter::named(StringRef Name, ArrayRef<uint64_t> Rest) {
  Name.consume_front(LegacyPrefix);
  Fields Values = {Names.size(), Name.size()};
  append_range(Values, Rest);
  Names += Name;
  return Values;
}

void ModuleWriter::writeGlobals() {
  constexpr uint64_t ExplicitType = 2;
  constexpr StringLiteral OnlySection = "llvm.metadata";
  Names.clear();
  Out.text(bitc::MODULE_CODE_SECTIONNAME, OnlySection);
  for (const GlobalVariable &V : M.globals())
    Out.record(
        bitc::MODULE_CODE_GLOBALVAR,
        named(V.getName(),
              {All.Types.id(V.getValueType()),
               V.isConstant() | ExplicitType | V.getAddressSpace() << 2,
               V.hasInitializer() ? All.Values.id(*V.getInitializer()) + 1 : 0,
               encodeLinkage(V), encode(V.getAlign()),
               V.getSection() == OnlySection, /*Visibility=*/0,
               /*ThreadLocal=*/0, V.hasGlobalUnnamedAddr(),
               V.isExternallyInitialized()}));

  // The fields after the attributes are alignment, section and visibility.
  for (const Function &F : M)
    Out.record(
        bitc::MODULE_CODE_FUNCTION,
        named(F.getName(),
              {All.Types.id(typed(F.getFunctionType(), F.getAttributes())),
               CallingConv::C, F.isDeclaration(), encodeLinkage(F),
               All.Attributes.id(F.getAttributes()), 0, 0, 0}));
  for (StringRef Name : Tables::DebugIntrinsics)
    Out.record(
        bitc::MODULE_CODE_FUNCTION,
        named(Name, {All.Types.id(Tables::debugIntrinsicType(M.getContext())),
                     CallingConv::C, /*IsDeclaration=*/1, 0, 0, 0, 0, 0}));
}

void ModuleWriter::writeNamedMetadata() {
  for (const NamedMDNode &Named : M.named_metadata()) {
    Fields Operands;
    for (const MDNode *Node : Named.operands())
      Operands.push_back(All.Metadata.id(Node));
    Out.text(bitc::METADATA_NAME, Named.getName());
    Out.record(bitc::METADATA_NAMED_NODE, Operands);
  }
  for (const GlobalVariable &V : M.globals())
    if (const MDNode *Source = V.getMetadata(LLVMContext::MD_dbg))
      Out.record(bitc::METADATA_GLOBAL_DECL_ATTACHMENT,
                 {All.Values.id(V, naturalType(V)), DebugAttachment,
                  All.Metadata.id(Source)});
}

void ModuleWriter::writeBodies() {
  for (FunctionWriter &Body : Bodies)
    Out.block(bitc::FUNCTION_BLOCK_ID, [&] { Body.write(); });
}

void ModuleWriter::writeModule() {
  Out.record(bitc::MODULE_CODE_VERSION, {2});
  All.Attributes.write(Out);
  All.Types.write(Out);
  Out.text(bitc::MODULE_CODE_TRIPLE, "nvptx64-nvidia-cuda");
  Out.text(bitc::MODULE_CODE_DATALAYOUT, LegacyLayout);
  if (!M.getModuleInlineAsm().empty())
    Out.text(bitc::MODULE_CODE_ASM, M.getModuleInlineAsm());
  writeGlobals();
  All.Values.write(Out);
  Out.block(bitc::METADATA_KIND_BLOCK_ID, [&] {
    Out.text(bitc::METADATA_KIND, "dbg", {DebugAttachment});
    Out.text(bitc::METADATA_KIND, "llvm.loop", {LoopAttachment});
  });
  Out.block(bitc::METADATA_BLOCK_ID, [&] {
    All.Metadata.write(Out);
    writeNamedMetadata();
  });
  writeBodies();
}

std::string ModuleWriter::run() {
  // The dry run.
  writeGlobals();
  writeNamedMetadata();
  writeBodies();
  All.Metadata.write(Out);
  [[maybe_unused]] unsigned ValueCount = All.Values.size(),
                            MetadataCount = All.Metadata.size();

  SmallVector<char, 0> Bytes;
  {
    BitstreamWriter Bits(Bytes);
    Out.Out = &Bits;
    Bits.Emit(0xdec04342, 32); // "BC", 0xC0DE
    Out.block(bitc::IDENTIFICATION_BLOCK_ID, [&] {
      Out.text(bitc::IDENTIFICATION_CODE_STRING, "LLVM7.0.1");
      Out.record(bitc::IDENTIFICATION_CODE_EPOCH, {0});
    });
    Out.block(bitc::MODULE_BLOCK_ID, [&] { writeModule(); });
    Out.block(bitc::STRTAB_BLOCK_ID, [&] {
      auto Blob = std::make_shared<BitCodeAbbrev>();
      Blob->Add(BitCodeAbbrevOp(bitc::STRTAB_BLOB));
      Blob->Add(BitCodeAbbrevOp(BitCodeAbbrevOp::Blob));
      Bits.EmitRecordWithBlob(Bits.EmitAbbrev(Blob), Fields{bitc::STRTAB_BLOB},
                              Names);
    });
    Out.Out = nullptr;
  }
  assert(All.Values.size() == ValueCount &&
         All.Metadata.size() == MetadataCount &&
         "the dry run has not numbered everything");
  return {Bytes.begin(), Bytes.end()};
}

std::string ferry::nvvm::writeLLVM7Bitcode(const Module &M) {
  return ModuleWriter(M).run();
}
