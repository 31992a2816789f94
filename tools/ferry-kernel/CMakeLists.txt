find_package(xeus 2.4 QUIET)
if(NOT xeus_FOUND)
  message(STATUS "xeus 2 was not found, so there will be no Jupyter kernel")
  return()
endif()

add_executable(ferry-kernel History.cpp Kernel.cpp Main.cpp Output.cpp Server.cpp)
target_link_libraries(ferry-kernel PRIVATE ferry_session ferry_llvm_headers ${FERRY_LLVM_LIBRARY} xeus
                      Threads::Threads)
install(TARGETS ferry-kernel RUNTIME DESTINATION bin)

set(spec share/jupyter/kernels/ferry)
configure_file(kernel.json ${PROJECT_BINARY_DIR}/${spec}/kernel.json COPYONLY)
install(FILES kernel.json DESTINATION ${spec})
