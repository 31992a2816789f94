add_library(ferry_frontend OBJECT
  Attributes.cpp
  FerryConsumer.cpp
  FinalizeTranslationUnit.cpp
  WriteBackCheck.cpp
  annotate/Annotator.cpp
  annotate/CallTypes.cpp
  annotate/CastTargets.cpp
  annotate/CodeAddresses.cpp
  annotate/HostVariables.cpp
  annotate/Keys.cpp
  annotate/LibstdcxxLayouts.cpp
  annotate/ManifestReader.cpp
  annotate/MarkedVariables.cpp
  annotate/SpecializeCheck.cpp
  annotate/Temporaries.cpp
  annotate/TypeDescriber.cpp
  codegen/NVVMBackEnd.cpp
  codegen/PassHooks.cpp
  driver/DependencyOutput.cpp
  driver/DriverCommandLine.cpp
  driver/InProcessDeviceCompile.cpp
  driver/ToolkitCheck.cpp
  inference/DeviceCallGraph.cpp
  inference/HostCode.cpp
  inference/HostCodeSearch.cpp
  inference/HostDeviceInference.cpp
  inference/LauncherStatics.cpp
  inference/LongDouble.cpp
  overlays/ConstexprOverlays.cpp
  overlays/OverlayFolding.cpp
  overlays/OverlayTable.cpp
  preamble/PreambleCache.cpp
  preamble/RecordingFileSystem.cpp
  preamble/UnsavedState.cpp
  sema/DeletedFunctions.cpp
  sema/EndOfFileLists.cpp
  sema/FunctionBodyTracker.cpp
  sema/HostDeviceScope.cpp
  support/ASTBuilder.cpp
  support/CUDATargets.cpp
  support/DeclWalk.cpp
  support/DiagnosticBuffer.cpp
  support/Diagnostics.cpp
  support/EvaluatedStmts.cpp
  support/Markers.cpp
  support/Options.cpp)
target_link_libraries(ferry_frontend PUBLIC ferry_llvm_headers)
target_precompile_headers(ferry_frontend PRIVATE <clang/Sema/Sema.h>)

add_library(ferry_clang MODULE Plugin.cpp)
target_link_libraries(ferry_clang PRIVATE ferry_frontend ferry_passes ferry_format ferry_disk_cache)

set(core_hash ${CMAKE_CURRENT_BINARY_DIR}/core-hash.txt)
add_custom_command(OUTPUT ${core_hash}
  COMMAND ${CMAKE_COMMAND} -E sha256sum $<TARGET_FILE_NAME:ferry_clang> > ${core_hash}
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  DEPENDS ferry_clang)

add_library(FerryClang MODULE Loader.cpp)
set_source_files_properties(Loader.cpp PROPERTIES OBJECT_DEPENDS ${core_hash})
set_target_properties(FerryClang PROPERTIES PREFIX "" CXX_COMPILER_LAUNCHER "")
target_compile_definitions(FerryClang PRIVATE
  FERRY_CLANG_VERSION="${FERRY_LLVM_VERSION}"
  FERRY_CORE_NAME="$<TARGET_FILE_NAME:ferry_clang>"
  FERRY_CORE_HASH_FILE="${core_hash}")
target_link_libraries(FerryClang PRIVATE ${CMAKE_DL_LIBS})
# Ninja compiles a target's sources without waiting for the libraries that it depends on.
add_custom_target(ferry_plugin_built DEPENDS FerryClang)
install(TARGETS FerryClang ferry_clang LIBRARY DESTINATION lib)
