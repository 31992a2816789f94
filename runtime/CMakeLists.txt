add_library(ferry_format OBJECT format/Fatbin.cpp format/FatbinWriter.cpp format/Manifest.cpp)
add_library(ferry_disk_cache OBJECT format/DiskCache.cpp)

add_library(ferry_rt_core SHARED
  api/ExecutableBuffers.cpp
  api/GraphHooks.cpp
  api/KernelHooks.cpp
  api/LaunchHooks.cpp
  api/ModuleHooks.cpp
  api/MultiDeviceHooks.cpp
  api/NotificationHooks.cpp
  capture/AccessPaths.cpp
  capture/BadPointers.cpp
  capture/BufferPacker.cpp
  capture/CaptureGraph.cpp
  capture/CodeWalk.cpp
  capture/CopyReport.cpp
  capture/GraphWalker.cpp
  capture/HeapWalk.cpp
  capture/KernelChanges.cpp
  capture/KernelLimits.cpp
  capture/KnownNumbers.cpp
  capture/LaunchBuilder.cpp
  capture/LaunchMemo.cpp
  capture/LaunchMirrors.cpp
  capture/LaunchReport.cpp
  capture/LaunchRoots.cpp
  capture/LaunchValues.cpp
  capture/MarkedVariables.cpp
  capture/MirrorChoice.cpp
  capture/NodeArguments.cpp
  capture/NodeBuffers.cpp
  capture/ObjectLayout.cpp
  capture/Oracle.cpp
  capture/OwnedData.cpp
  capture/Placement.cpp
  capture/PlainCopies.cpp
  capture/PointerChecks.cpp
  capture/PointerResolver.cpp
  capture/RawPointerWalk.cpp
  capture/ResidentData.cpp
  capture/RetainedLaunches.cpp
  capture/ReturnedPointers.cpp
  capture/SnapshotBuilder.cpp
  capture/SnapshotCheck.cpp
  capture/SnapshotTable.cpp
  capture/Snapshots.cpp
  capture/SpareBuilders.cpp
  capture/WriteBack.cpp
  capture/WriteCheck.cpp
  capture/WriteTurn.cpp
  loops/Clocks.cpp
  loops/LoopState.cpp
  loops/Loops.cpp
  loops/Workspaces.cpp
  memory/AddressKinds.cpp
  memory/AddressTable.cpp
  memory/DeviceContext.cpp
  memory/KernelOutput.cpp
  memory/ParallelCopy.cpp
  memory/Staging.cpp
  registry/HostCode.cpp
  registry/Plan.cpp
  registry/PlanLinker.cpp
  registry/Registry.cpp
  resident/Mirror.cpp
  resident/MirrorLaunch.cpp
  resident/MirrorTable.cpp
  resident/ResidentDevice.cpp
  support/Report.cpp
  variants/LoadedVariant.cpp
  variants/VariantSet.cpp
  variants/VariantSource.cpp)
target_link_libraries(ferry_rt_core PRIVATE ferry_format ferry_disk_cache ferry_cuda_headers
                      Threads::Threads ${CMAKE_DL_LIBS})
# Its threads and CUDA's callbacks may run after the last user is unloaded.
target_link_options(ferry_rt_core PRIVATE LINKER:-z,nodelete)
set_target_properties(ferry_rt_core PROPERTIES SOVERSION 1)

add_library(ferry_rt_glue STATIC static/StaticGlue.cpp static/VariantGlue.cpp)
target_link_libraries(ferry_rt_glue PRIVATE ferry_cuda_headers)
if(FERRY_CUDA_VERSION VERSION_GREATER_EQUAL 12.8)
  target_sources(ferry_rt_glue PRIVATE static/DeviceModule.cpp $<TARGET_OBJECTS:ferry_format>)
endif()

# -lferry_rt finds a linker script that names both parts, as -lc does.
set(script ${PROJECT_BINARY_DIR}/lib/libferry_rt.so)
file(GENERATE OUTPUT ${script} CONTENT "GROUP(libferry_rt_glue.a libferry_rt_core.so.1)\n")
install(TARGETS ferry_rt_core ferry_rt_glue LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(FILES ${script} DESTINATION lib)

add_subdirectory(heap)
add_subdirectory(sim)
