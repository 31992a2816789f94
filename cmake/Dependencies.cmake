# Finds Clang 22, LLVM 22 and the CUDA Toolkit, and wraps each in a target.

find_program(FERRY_LLVM_CONFIG NAMES llvm-config-22 llvm-config HINTS /usr/lib/llvm-22/bin)
if(FERRY_LLVM_CONFIG)
  execute_process(COMMAND ${FERRY_LLVM_CONFIG} --version --prefix
                  OUTPUT_VARIABLE llvm_facts OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT llvm_facts MATCHES "^(22\\.[^\n]*)\n(.*)$")
  message(FATAL_ERROR "Ferry needs Clang and LLVM 22. On Debian, install clang-22, "
                      "libclang-22-dev, llvm-22-dev and llvm-22-tools; elsewhere, set "
                      "FERRY_LLVM_CONFIG to the path of their llvm-config.")
endif()
set(FERRY_LLVM_VERSION ${CMAKE_MATCH_1})
set(FERRY_LLVM_PREFIX ${CMAKE_MATCH_2})

find_path(FERRY_CLANG_INCLUDE_DIR clang/Sema/Sema.h HINTS ${FERRY_LLVM_PREFIX}/include REQUIRED)
find_library(FERRY_LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${FERRY_LLVM_PREFIX}/lib REQUIRED)
find_library(FERRY_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
             HINTS ${FERRY_LLVM_PREFIX}/lib REQUIRED)
find_program(FERRY_CLANG clang++ HINTS ${FERRY_LLVM_PREFIX}/bin REQUIRED)

# The plugins take LLVM's code from the program that loads them.
add_library(ferry_llvm_headers INTERFACE)
target_include_directories(ferry_llvm_headers SYSTEM INTERFACE
                           ${FERRY_LLVM_PREFIX}/include ${FERRY_CLANG_INCLUDE_DIR})

find_package(CUDAToolkit 12.2 REQUIRED)
get_filename_component(FERRY_CUDA_ROOT ${CUDAToolkit_BIN_DIR} DIRECTORY)
get_filename_component(FERRY_CUDA_LIBRARY_DIR ${CUDA_cudart_LIBRARY} DIRECTORY)
# The usual link outlives an upgrade, and is there on the machines that a package goes to.
file(REAL_PATH /usr/local/cuda usual_cuda)
if(FERRY_CUDA_ROOT STREQUAL usual_cuda AND EXISTS /usr/local/cuda/lib64/libcudart.so)
  set(FERRY_CUDA_ROOT /usr/local/cuda)
  set(FERRY_CUDA_LIBRARY_DIR /usr/local/cuda/lib64)
endif()
add_library(ferry_cuda_headers INTERFACE)
target_include_directories(ferry_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
