add_library(ferry_passes OBJECT
  Metadata.cpp
  Pipeline.cpp
  analysis/AbstractMemory.cpp
  analysis/AccessAnalysis.cpp
  analysis/AccessPrinter.cpp
  analysis/AddressUses.cpp
  analysis/CallContext.cpp
  analysis/CodeTargets.cpp
  analysis/ConstantPointsTo.cpp
  analysis/DispatchRules.cpp
  analysis/FunctionBody.cpp
  analysis/GEPOffsets.cpp
  analysis/HostPointers.cpp
  analysis/IndirectCalls.cpp
  analysis/InstructionRules.cpp
  analysis/NumberReads.cpp
  analysis/OpaqueCallRules.cpp
  analysis/PointerFields.cpp
  analysis/PointsTo.cpp
  capture/AccessChecker.cpp
  capture/AddressThreading.cpp
  capture/Candidates.cpp
  capture/CaptureHostData.cpp
  capture/CapturePlanner.cpp
  capture/CapturedGlobals.cpp
  capture/CarrierKernel.cpp
  capture/CodeTable.cpp
  capture/FrameDirectory.cpp
  capture/GuardFrees.cpp
  capture/ManifestPrinter.cpp
  capture/OffloadCheck.cpp
  capture/OffsetTables.cpp
  capture/PlanRemarks.cpp
  capture/PrinterPasses.cpp
  capture/RelocatableCalls.cpp
  host/ClangRegistration.cpp
  host/HostRegistration.cpp
  host/InterceptLaunches.cpp
  host/LayoutCheck.cpp
  host/PlanCheck.cpp
  host/PrepareResidency.cpp
  host/StackFrames.cpp
  host/WeakHooks.cpp
  late/DispatchLoads.cpp
  late/DivergentParamLoads.cpp
  late/EmbedBitcode.cpp
  late/EscapeNames.cpp
  late/GuardRecursion.cpp
  late/Reconverge.cpp
  late/SetUpKernel.cpp
  late/SupplyErrorOutput.cpp
  nvvm/Compile.cpp
  nvvm/Legalize.cpp
  nvvm/bitcode/Attributes.cpp
  nvvm/bitcode/Constants.cpp
  nvvm/bitcode/FunctionWriter.cpp
  nvvm/bitcode/Metadata.cpp
  nvvm/bitcode/Types.cpp
  nvvm/bitcode/Writer.cpp
  nvvm/lower/Atomics.cpp
  nvvm/lower/Bits.cpp
  nvvm/lower/ByteVectors.cpp
  nvvm/lower/Constrained.cpp
  nvvm/lower/DebugInfo.cpp
  nvvm/lower/DialectCheck.cpp
  nvvm/lower/FloatingPoint.cpp
  nvvm/lower/ForcedInlining.cpp
  nvvm/lower/InlinePTX.cpp
  nvvm/lower/Intrinsics.cpp
  nvvm/lower/KernelAnnotations.cpp
  nvvm/lower/Initializers.cpp
  nvvm/lower/Layout.cpp
  nvvm/lower/LinkTimeSignatures.cpp
  nvvm/lower/Lowering.cpp
  nvvm/lower/NVPTXFallback.cpp
  nvvm/lower/Operations.cpp
  nvvm/lower/Signatures.cpp
  nvvm/lower/Symbols.cpp
  nvvm/lower/WideIntegers.cpp
  nvvm/toolkit/Assembler.cpp
  nvvm/toolkit/LibNVVM.cpp
  nvvm/toolkit/Subprocess.cpp
  nvvm/toolkit/Toolkit.cpp
  prepare/ConstantPlacement.cpp
  prepare/EarlyInliner.cpp
  prepare/LinkDeviceLibrary.cpp
  prepare/StandardOutput.cpp
  prepare/SubstituteOverlays.cpp
  prepare/ThreadingQueries.cpp
  prepare/ValidateDeviceCode.cpp
  specialize/ExtractKernel.cpp
  specialize/KernelReads.cpp
  specialize/MarkedData.cpp
  specialize/Specializer.cpp
  specialize/Suggestions.cpp
  support/BackEndErrors.cpp
  support/CallChains.cpp
  support/CallCycles.cpp
  support/DeviceLibrary.cpp
  support/DeviceTraps.cpp
  support/Diagnostics.cpp
  support/IRUtils.cpp
  support/NVPTXTarget.cpp
  support/Offload.cpp)

set(library_source ${PROJECT_SOURCE_DIR}/runtime/device/Library.c)
set(library ${CMAKE_CURRENT_BINARY_DIR}/Library.bc)
# Without a PTX version, Clang would take that of any toolkit that it finds, or one too old for sm_75.
add_custom_command(OUTPUT ${library} DEPENDS ${library_source} DEPFILE ${library}.d
  COMMAND ${FERRY_CLANG} -x c --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx63
          -nogpulib -ffreestanding -fno-builtin -O1 -Xclang -disable-llvm-passes
          -Wall -Wextra -Werror -Wno-unknown-cuda-version -emit-llvm -c ${library_source}
          -MD -MF ${library}.d -o ${library})
# .ci/bare-debian compiles this file again, where the copied precompiled header may be out of date.
set_source_files_properties(support/DeviceLibrary.cpp PROPERTIES OBJECT_DEPENDS ${library}
  COMPILE_DEFINITIONS FERRY_DEVICE_LIBRARY="${library}" SKIP_PRECOMPILE_HEADERS ON)
string(REPLACE "." " * 1000 + 10 * " cuda_number ${FERRY_CUDA_VERSION})
math(EXPR cuda_number ${cuda_number})
set_property(SOURCE nvvm/toolkit/Toolkit.cpp PROPERTY COMPILE_DEFINITIONS
  FERRY_CUDA_ROOT="${FERRY_CUDA_ROOT}" FERRY_CUDA_VERSION=${cuda_number})
target_link_libraries(ferry_passes PUBLIC ferry_llvm_headers ${CMAKE_DL_LIBS})
target_precompile_headers(ferry_passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
                          <llvm/IR/Module.h> <llvm/IR/PassManager.h>)

add_library(FerryPasses MODULE PassPlugin.cpp)
target_link_libraries(FerryPasses PRIVATE ferry_passes ferry_format)
set_target_properties(FerryPasses PROPERTIES PREFIX "")
install(TARGETS FerryPasses LIBRARY DESTINATION lib)
