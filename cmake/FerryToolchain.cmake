# Makes Clang 22 the CUDA compiler. Name this file to `cmake --toolchain`, or include it before
# the language CUDA is enabled. It leaves the other languages alone.

include("${CMAKE_CURRENT_LIST_DIR}/FerryChecks.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/FerryToolkit.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/FerryFacts.cmake" OPTIONAL RESULT_VARIABLE ferry_installed)
if(ferry_installed)
  set(Ferry_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "The folder with FerryConfig.cmake")
else()
  # Ferry is a part of this project, and has left these in the cache.
  set(FERRY_BUILT_WITH_CLANG "${FERRY_CLANG}")
  set(FERRY_BUILT_WITH_CUDA "${FERRY_CUDA_ROOT}")
endif()

get_property(ferry_in_trial GLOBAL PROPERTY IN_TRY_COMPILE)
if(ferry_in_trial)
  return()
endif()

_ferry_find_toolkit(ferry_cuda ${FERRY_BUILT_WITH_CUDA})
if(NOT ferry_cuda)
  message(FATAL_ERROR "Ferry finds no CUDA Toolkit.\nTo fix this, set CUDA_PATH to one.")
endif()
set(CUDAToolkit_ROOT "${ferry_cuda}" CACHE PATH "The CUDA Toolkit")
_ferry_toolkit_in_standard_layout("${ferry_cuda}" "${CMAKE_BINARY_DIR}/ferry-cuda" CUDAToolkit_ROOT)
# CMake assumes that the loader knows the toolkit's folder, which is not so with conda.
get_filename_component(ferry_cuda_libraries "${CUDAToolkit_ROOT}/lib64" REALPATH)
list(APPEND CMAKE_BUILD_RPATH "${ferry_cuda_libraries}")

if(NOT CMAKE_CUDA_COMPILER AND EXISTS "${FERRY_BUILT_WITH_CLANG}")
  set(CMAKE_CUDA_COMPILER "${FERRY_BUILT_WITH_CLANG}" CACHE FILEPATH "The CUDA compiler")
elseif(NOT CMAKE_CUDA_COMPILER)
  find_program(CMAKE_CUDA_COMPILER NAMES clang++-22 clang++)
  if(NOT CMAKE_CUDA_COMPILER)
    message(FATAL_ERROR "Ferry needs Clang 22, and there is no clang++-22 on PATH.\n"
                        "To fix this, install it, or set CMAKE_CUDA_COMPILER to its path.")
  endif()
endif()
list(GET CMAKE_CUDA_COMPILER 0 ferry_compiler)
_ferry_check_compiler("${ferry_compiler}")

# CMake identifies Clang by compiling for sm_52 and older, which CUDA 13 has dropped. It tries what
# is in this list first, and that architecture becomes the default of CMAKE_CUDA_ARCHITECTURES.
if(NOT CMAKE_CUDA_COMPILER_ID_TEST_FLAGS_FIRST)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE ferry_gpus ERROR_QUIET)
  set(ferry_architectures 75)
  if(ferry_gpus MATCHES "^([0-9]+)\\.([0-9])\n")
    list(PREPEND ferry_architectures ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  foreach(ferry_architecture IN LISTS ferry_architectures)
    list(APPEND CMAKE_CUDA_COMPILER_ID_TEST_FLAGS_FIRST
         "--cuda-path=\"${CUDAToolkit_ROOT}\" --cuda-gpu-arch=sm_${ferry_architecture}")
  endforeach()
endif()
