//===- UnsavedState.cpp - What a precompiled header would lose ------------===//

#include "clang-plugin/preamble/UnsavedState.h"

#include "clang/Sema/SemaOpenMP.h"

using namespace clang;
using namespace ferry;

namespace {
const UnsavedState::MacroStacks &pushedMacros(const Preprocessor &PP);

/// Clang has no accessor for the stacks of #pragma push_macro, and no callback
/// for a push. An explicit instantiation may name a private member.
/// Assumption: the stacks hold each push that is still in effect.
template <auto Stacks> struct Accessor {
  friend const UnsavedState::MacroStacks &pushedMacros(const Preprocessor &PP) {
    return PP.*Stacks;
  }
};
template struct Accessor<&Preprocessor::PragmaPushMacroInfo>;

bool isInSectionPragma(const Sema &S) {
  return S.PragmaClangBSSSection.Valid || S.PragmaClangDataSection.Valid ||
         S.PragmaClangRodataSection.Valid || S.PragmaClangRelroSection.Valid ||
         S.PragmaClangTextSection.Valid || S.DataSegStack.hasValue() ||
         S.BSSSegStack.hasValue() || S.ConstSegStack.hasValue() ||
         S.CodeSegStack.hasValue();
}

bool isInOpenMPRegion(SemaOpenMP &OpenMP) {
  return OpenMP.isInOpenMPDeclareTargetContext() ||
         OpenMP.isInOpenMPDeclareVariantScope() ||
         OpenMP.isInOpenMPAssumeScope() || OpenMP.hasGlobalOpenMPAssumes();
}
} // namespace

void UnsavedState::LexedFileChanged(FileID File, LexedFileChangeReason Reason,
                                    SrcMgr::CharacteristicKind, FileID,
                                    SourceLocation) {
  if (Reason == LexedFileChangeReason::ExitFile &&
      File == PP.getPredefinesFileID() && !AfterPrelude)
    AfterPrelude = pushedMacros(PP);
}

StringRef UnsavedState::describe(Sema &S) const {
  if (!S.Context.CUDADeviceVarODRUsedByHost.empty())
    return "host code in a header uses a device variable";
  if (AfterPrelude != pushedMacros(PP))
    return "a header leaves #pragma push_macro in effect";
  if (S.VisContext)
    return "a header leaves #pragma GCC visibility in effect";
  if (!S.ExtnameUndeclaredIdentifiers.empty())
    return "a header leaves #pragma redefine_extname in effect";
  if (isInSectionPragma(S))
    return "a header leaves a section pragma in effect";
  if (isInOpenMPRegion(S.OpenMP()))
    return "a header leaves an OpenMP directive in effect";
  return "";
}
