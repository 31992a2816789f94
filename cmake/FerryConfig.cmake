# find_package(Ferry) defines ferry_enable(), which docs/build-integration.md describes.

include("${CMAKE_CURRENT_LIST_DIR}/FerryFacts.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/FerryChecks.cmake")

# ferry_enable() may be called from any folder of the project.
get_filename_component(FERRY_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY FERRY_PREFIX "${FERRY_PREFIX}")

option(FERRY_SIMULATOR "Run the kernels of each Ferry target on the CPU" OFF)
option(FERRY_FAST "Compile each Ferry target in memory, with cached headers" OFF)
option(FERRY_HEAP "Let the kernels of each Ferry target follow pointers to any host memory" OFF)
option(FERRY_STDPAR "Run the standard parallel algorithms of each Ferry target on the device" OFF)
set(FERRY_BACKEND nvptx CACHE STRING "The back end of each Ferry target: nvptx or nvvm")

macro(_ferry_adapt_fatbinary prefix)
  if(CMAKE_CUDA_COMPILER_TOOLKIT_VERSION VERSION_GREATER_EQUAL 13 AND EXISTS "${CMAKE_CUDA_FATBINARY}")
    set(CMAKE_CUDA_FATBINARY "\"${prefix}/lib/cmake/Ferry/fatbinary.sh\" \"${CMAKE_CUDA_FATBINARY}\"" ${ARGN})
  endif()
endmacro()
_ferry_adapt_fatbinary("${FERRY_PREFIX}")

# CMake expects Clang to add PTX unless it is told not to, and Clang no longer does. A program would
# run on no later GPU.
function(_ferry_include_ptx target)
  get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  foreach(architecture IN LISTS architectures)
    if(architecture MATCHES "^([0-9]+[af]?)(-virtual)?$")
      set(flag --cuda-include-ptx=sm_${CMAKE_MATCH_1})
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flag}>")
    endif()
  endforeach()
endfunction()

# Makes CUDA files of the target's C++ files.
function(_ferry_compile_as_cuda target)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(standard TARGET ${target} PROPERTY CXX_STANDARD)
  if(standard)
    set_property(TARGET ${target} PROPERTY CUDA_STANDARD ${standard})
  endif()
  list(FILTER sources INCLUDE REGEX "\\.(cpp|cxx|cc|C)$")
  foreach(source IN LISTS sources)
    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE CUDA)
  endforeach()
endfunction()

function(ferry_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 ferry "SIMULATOR;FAST;HEAP;STDPAR" "BACKEND" "")
  if(DEFINED ferry_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ferry_enable: unknown argument '${ferry_UNPARSED_ARGUMENTS}'; "
                        "it takes SIMULATOR, FAST, HEAP, STDPAR and BACKEND nvptx|nvvm")
  endif()
  if(NOT DEFINED ferry_BACKEND AND NOT ferry_KEYWORDS_MISSING_VALUES)
    set(ferry_BACKEND "${FERRY_BACKEND}")
  endif()
  if(NOT "${ferry_BACKEND}" MATCHES "^(nvptx|nvvm)$")
    message(FATAL_ERROR "ferry_enable: the back end is nvptx or nvvm, not '${ferry_BACKEND}'")
  endif()
  get_property(prefix GLOBAL PROPERTY FERRY_PREFIX)
  _ferry_check_cuda_language("${prefix}")
  _ferry_adapt_fatbinary("${prefix}" PARENT_SCOPE)

  set(separable "$<BOOL:$<TARGET_PROPERTY:CUDA_SEPARABLE_COMPILATION>>")
  # CMake runs nvlink itself, on objects as Clang's older driver makes them.
  set(flags "-fplugin=${prefix}/lib/FerryClang.so" -Wno-unknown-cuda-version
            "$<${separable}:--no-offload-new-driver>")
  # It gives these to nvlink too, which cannot read the linker scripts that stand for them.
  set(libraries "${prefix}/lib/libferry_rt_glue.a" "${prefix}/lib/libferry_rt_core.so.1")
  set(parts ferry_plugin_built ferry_rt_core ferry_rt_glue ferry_jit)
  if(ferry_BACKEND STREQUAL "nvvm")
    list(APPEND flags -fplugin-arg-ferry-backend=nvvm)
  endif()
  if(ferry_FAST OR FERRY_FAST)
    # The driver takes the device's options for unused, though the plugin reads them.
    set(whole "$<NOT:$<OR:${separable},$<BOOL:$<TARGET_PROPERTY:CUDA_PTX_COMPILATION>>>>")
    list(APPEND flags "-fplugin-arg-ferry-cache=${CMAKE_BINARY_DIR}/ferry-cache"
         "$<${whole}:--cuda-host-only>" "$<${whole}:-fplugin-arg-ferry-in-memory>"
         "$<${whole}:-Wno-unused-command-line-argument>")
  endif()
  if(ferry_SIMULATOR OR FERRY_SIMULATOR)
    list(APPEND flags -fplugin-arg-ferry-embed-bitcode)
    list(APPEND libraries "${prefix}/lib/ferry_sim_check.o" "${prefix}/lib/libferry_sim_core.so.1")
    list(APPEND parts ferry_sim_core ferry_sim_check_object)
    set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY None)
  endif()
  if(ferry_STDPAR OR FERRY_STDPAR)
    set(ferry_HEAP ON)
    list(APPEND flags -fgpu-exclude-wrong-side-overloads)
    # Even a file that stays C++ gets these, and so a warning if it includes <execution>.
    target_include_directories(${target} SYSTEM PRIVATE "${prefix}/include/ferry/stdpar/overrides")
    target_compile_definitions(${target} PRIVATE _GLIBCXX_USE_TBB_PAR_BACKEND=0)
    cmake_language(EVAL CODE
                   "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _ferry_compile_as_cuda [[${target}]])")
  endif()
  if(ferry_HEAP OR FERRY_HEAP)
    list(APPEND flags -fplugin-arg-ferry-heap)
    list(APPEND parts ferry_heap)
    # As a link option it precedes any allocator among the libraries. It is PUBLIC because only
    # the program's own list of libraries comes before the C library.
    string(JOIN "$<COMMA>" heap -Wl --push-state --no-as-needed "${prefix}/lib/ferry/libferry_heap_link.so"
           --pop-state -rpath "${prefix}/lib")
    target_link_options(${target} PUBLIC "$<HOST_LINK:${heap}>")
  endif()
  # nvcc finds Thrust and CUB there by itself.
  if(EXISTS "${CMAKE_CUDA_COMPILER_LIBRARY_ROOT}/include/cccl")
    list(APPEND flags "-idirafter${CMAKE_CUDA_COMPILER_LIBRARY_ROOT}/include/cccl")
  endif()

  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  # Only then are the target's architectures final.
  cmake_language(EVAL CODE
                 "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\" CALL _ferry_include_ptx [[${target}]])")
  target_compile_definitions(${target} PRIVATE __FERRY__)
  target_include_directories(${target} SYSTEM PUBLIC "${prefix}/include")
  # target_link_libraries() would fix which of its two forms the project may use.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  if(TARGET FerryClang)
    add_dependencies(${target} ${parts})
  endif()
endfunction()
