add_subdirectory(ptx)

add_library(ferry_sim_core SHARED
  Accesses.cpp
  Allocations.cpp
  Barriers.cpp
  Capture.cpp
  CaptureApi.cpp
  CarriedBytes.cpp
  DeviceApi.cpp
  DeviceLibrary.cpp
  DeviceProperties.cpp
  EdgeCases.cpp
  ErrorApi.cpp
  EventApi.cpp
  Execution.cpp
  Faults.cpp
  Graph.cpp
  GraphApi.cpp
  GraphExecApi.cpp
  GraphNodeApi.cpp
  IdleHost.cpp
  Instrument.cpp
  LaunchApi.cpp
  LockStep.cpp
  Machine.cpp
  Memory.cpp
  MemoryApi.cpp
  ModuleApi.cpp
  Modules.cpp
  Origin.cpp
  PerThreadApi.cpp
  Races.cpp
  Registers.cpp
  Retarget.cpp
  Sites.cpp
  StreamApi.cpp
  Streams.cpp
  ThreadIntrinsics.cpp
  TransferApi.cpp
  Transfers.cpp
  Variables.cpp
  Warps.cpp
  ${PROJECT_SOURCE_DIR}/llvm-passes/support/Diagnostics.cpp)
target_link_libraries(ferry_sim_core PRIVATE ferry_format ferry_sim_ptx ferry_cuda_headers
                      ferry_llvm_headers ${FERRY_LLVM_LIBRARY} Boost::context Threads::Threads
                      ${CMAKE_DL_LIBS})
# The simulator's calls of its own API must not go to a real runtime.
target_link_options(ferry_sim_core PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,defs
                    LINKER:-z,nodelete)
set_target_properties(ferry_sim_core PROPERTIES SOVERSION 1)

# A linker takes an object whether anything needs it or not.
add_library(ferry_sim_check OBJECT RuntimeCheck.cpp)
target_link_libraries(ferry_sim_check PRIVATE ferry_cuda_headers)
set(check ${PROJECT_BINARY_DIR}/lib/ferry_sim_check.o)
add_custom_command(OUTPUT ${check}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:ferry_sim_check> ${check}
  DEPENDS ferry_sim_check $<TARGET_OBJECTS:ferry_sim_check>)
add_custom_target(ferry_sim_check_object ALL DEPENDS ${check})

set(script ${PROJECT_BINARY_DIR}/lib/libferry_sim.so)
file(GENERATE OUTPUT ${script} CONTENT "INPUT(ferry_sim_check.o libferry_sim_core.so.1)\n")
install(TARGETS ferry_sim_core LIBRARY DESTINATION lib)
install(FILES ${script} ${check} DESTINATION lib)
