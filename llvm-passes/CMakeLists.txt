add_library(ferry_passes OBJECT
  AbstractMemory.cpp
  AccessAnalysis.cpp
  AccessRules.cpp
  AddressThreading.cpp
  BackEnd.cpp
  CarriedVariables.cpp
  CarrierKernel.cpp
  ConstantPlacement.cpp
  ConstantTargets.cpp
  DeviceIR.cpp
  DeviceLibrary.cpp
  Diagnostics.cpp
  EmbedBitcode.cpp
  Exports.cpp
  GlobalAccess.cpp
  HostLaunches.cpp
  HostRegistration.cpp
  Inlining.cpp
  LaunchPlan.cpp
  LayoutCheck.cpp
  Metadata.cpp
  Overlays.cpp
  Pipeline.cpp
  PlanRemarks.cpp
  Stops.cpp
  TableReads.cpp
  TypeSlots.cpp
  Validation.cpp
  nvvm/Annotations.cpp
  nvvm/Assembler.cpp
  nvvm/Atomics.cpp
  nvvm/BorrowedInstructions.cpp
  nvvm/ByteVectors.cpp
  nvvm/Compile.cpp
  nvvm/DebugInfo.cpp
  nvvm/DialectCheck.cpp
  nvvm/FloatingPoint.cpp
  nvvm/ForcedInlining.cpp
  nvvm/InlinePTX.cpp
  nvvm/Intrinsics.cpp
  nvvm/Isolation.cpp
  nvvm/Legalize.cpp
  nvvm/LibNVVM.cpp
  nvvm/LinkTimeSignatures.cpp
  nvvm/Lowering.cpp
  nvvm/Operations.cpp
  nvvm/Symbols.cpp
  nvvm/Toolkit.cpp
  nvvm/bitcode/Attributes.cpp
  nvvm/bitcode/Constants.cpp
  nvvm/bitcode/FunctionWriter.cpp
  nvvm/bitcode/Metadata.cpp
  nvvm/bitcode/Types.cpp
  nvvm/bitcode/Writer.cpp)

set(library_source ${PROJECT_SOURCE_DIR}/runtime/device/Library.c)
set(library ${CMAKE_CURRENT_BINARY_DIR}/Library.bc)
# Without a PTX version, Clang would take that of any toolkit that it finds, or one too old for sm_75.
add_custom_command(OUTPUT ${library} DEPENDS ${library_source}
  COMMAND ${FERRY_CLANG} -x c --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx63
          -nogpulib -ffreestanding -fno-builtin -O1 -Xclang -disable-llvm-passes
          -Wall -Wextra -Werror -Wno-unknown-cuda-version -emit-llvm -c ${library_source}
          -o ${library})
set_source_files_properties(DeviceLibrary.cpp PROPERTIES OBJECT_DEPENDS ${library}
  COMPILE_DEFINITIONS FERRY_DEVICE_LIBRARY="${library}")
string(REPLACE "." " * 1000 + 10 * " cuda_number ${FERRY_CUDA_VERSION})
math(EXPR cuda_number ${cuda_number})
set_property(SOURCE nvvm/Toolkit.cpp PROPERTY COMPILE_DEFINITIONS
  FERRY_CUDA_ROOT="${FERRY_CUDA_ROOT}" FERRY_CUDA_VERSION=${cuda_number})
target_link_libraries(ferry_passes PUBLIC ferry_llvm_headers ${CMAKE_DL_LIBS})
target_precompile_headers(ferry_passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
                          <llvm/IR/Module.h> <llvm/IR/PassManager.h>)

add_library(FerryPasses MODULE PassPlugin.cpp)
target_link_libraries(FerryPasses PRIVATE ferry_passes ferry_format)
set_target_properties(FerryPasses PROPERTIES PREFIX "")
install(TARGETS FerryPasses LIBRARY DESTINATION lib)
