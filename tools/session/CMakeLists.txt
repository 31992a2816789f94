add_library(ferry_session SHARED
  Completion.cpp
  DeclHistory.cpp
  Device.cpp
  DeviceCompiler.cpp
  DeviceVariables.cpp
  Executor.cpp
  Frontend.cpp
  Generator.cpp
  HostCompiler.cpp
  Image.cpp
  IndirectGlobals.cpp
  Input.cpp
  Options.cpp
  Session.cpp
  StaleKernels.cpp
  Statements.cpp
  Supervisor.cpp)
target_compile_definitions(ferry_session PRIVATE FERRY_CLANG="${FERRY_CLANG}")
target_link_libraries(ferry_session PRIVATE ferry_frontend ferry_passes ferry_format ferry_disk_cache
                      ferry_cuda_headers ${FERRY_CLANG_LIBRARY} ${FERRY_LLVM_LIBRARY} Threads::Threads)
target_link_options(ferry_session PRIVATE LINKER:-z,defs)
target_precompile_headers(ferry_session PRIVATE <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h>)
set_target_properties(ferry_session PROPERTIES SOVERSION 1)
install(TARGETS ferry_session LIBRARY DESTINATION lib)
# The parser keeps its test for a declaration, and its entry for a statement, private.
set_source_files_properties(Statements.cpp PROPERTIES
  COMPILE_OPTIONS -fno-access-control SKIP_PRECOMPILE_HEADERS ON)
