add_library(ferry_session SHARED
  ChildProcess.cpp
  Commands.cpp
  Completion.cpp
  DeclHistory.cpp
  Declarations.cpp
  DeviceCompiler.cpp
  DeviceVariables.cpp
  Frontend.cpp
  Generator.cpp
  HostAccesses.cpp
  HostCompiler.cpp
  HostObject.cpp
  IndirectGlobals.cpp
  Input.cpp
  MachineCode.cpp
  Options.cpp
  Pragmas.cpp
  Printers.cpp
  Program.cpp
  ReachedCode.cpp
  Session.cpp
  StaleNotes.cpp
  Statements.cpp
  Supervisor.cpp
  run/Client.cpp
  run/Device.cpp
  run/DeviceValues.cpp
  run/Executor.cpp
  run/Image.cpp
  run/Launches.cpp
  run/Runner.cpp
  run/Setup.cpp
  run/Shadows.cpp
  run/Timing.cpp)
target_compile_definitions(ferry_session PRIVATE FERRY_CLANG="${FERRY_CLANG}")
target_link_libraries(ferry_session PRIVATE ferry_frontend ferry_passes ferry_format ferry_disk_cache
                      ferry_cuda_headers ${FERRY_CLANG_LIBRARY} ${FERRY_LLVM_LIBRARY} Threads::Threads)
target_link_options(ferry_session PRIVATE LINKER:-z,defs)
target_precompile_headers(ferry_session PRIVATE <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h>)
set_target_properties(ferry_session PROPERTIES SOVERSION 1)
install(TARGETS ferry_session LIBRARY DESTINATION lib)
# Clang keeps private the parser's test for a declaration, its entry for a statement, and the
# cache of the search for headers.
set_source_files_properties(Pragmas.cpp Statements.cpp PROPERTIES
  COMPILE_OPTIONS -fno-access-control SKIP_PRECOMPILE_HEADERS ON)
