# Finds the CUDA Toolkit, for Ferry's own build and for the toolchain file. `cmake -P` on this file
# prints the toolkit that a build would take, if it had last taken FERRY_CUDA_ROOT.
#
# FindCUDAToolkit does not serve. It prefers the nvcc on PATH to CUDA_PATH, it can take libcudart
# from another toolkit than the headers, and in CMake 3.25 it fails with CUDA 12.9 and later.

set(FERRY_OLDEST_CUDA 12.2)

# Sets `out` to the folder of the toolkit `root` that holds include/, or to nothing. A conda
# environment has its programs in bin/, but the rest in targets/.
function(_ferry_toolkit_headers root out)
  set(${out} "" PARENT_SCOPE)
  foreach(folder "${root}/targets/x86_64-linux" "${root}")
    if(EXISTS "${folder}/include/cuda.h")
      set(${out} "${folder}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Sets `out` to the version of the toolkit `root`, as in 13.0, or to nothing.
function(_ferry_toolkit_version root out)
  set(${out} "" PARENT_SCOPE)
  _ferry_toolkit_headers("${root}" folder)
  if(folder)
    file(STRINGS "${folder}/include/cuda.h" line REGEX "^#define +CUDA_VERSION " LIMIT_COUNT 1)
    if(line MATCHES "([0-9]+)")
      math(EXPR major "${CMAKE_MATCH_1} / 1000")
      math(EXPR minor "${CMAKE_MATCH_1} % 1000 / 10")
      set(${out} ${major}.${minor} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets `out` to the reason why Ferry cannot use the toolkit `root`, or to nothing.
function(_ferry_toolkit_problem root out)
  _ferry_toolkit_version("${root}" version)
  _ferry_toolkit_headers("${root}" folder)
  set(problem "")
  if(NOT version)
    set(problem "there is no CUDA Toolkit at '${root}', which lacks include/cuda.h")
  elseif(version VERSION_LESS FERRY_OLDEST_CUDA)
    set(problem "'${root}' holds CUDA ${version}, and Ferry needs ${FERRY_OLDEST_CUDA} or later")
  else()
    # Clang's CUDA prelude includes the header of cuRAND.
    foreach(file "${root}/bin/ptxas" "${root}/bin/fatbinary" "${root}/nvvm/libdevice"
                 "${folder}/include/cuda_runtime_api.h" "${folder}/include/curand_mtgp32_kernel.h")
      if(NOT EXISTS "${file}")
        set(problem "the CUDA Toolkit at '${root}' lacks ${file}")
      endif()
    endforeach()
  endif()
  set(${out} "${problem}" PARENT_SCOPE)
endfunction()

# Sets `out` to the toolkit that the user has named, which must be usable. If none is named, it is
# the first usable one of the further arguments, of the one on PATH and of those in /usr/local, or
# else nothing.
function(_ferry_find_toolkit out)
  foreach(variable CUDAToolkit_ROOT CMAKE_CUDA_COMPILER_TOOLKIT_ROOT)
    set(value_${variable} "${${variable}}")
  endforeach()
  set(value_CUDA_PATH "$ENV{CUDA_PATH}")
  if(NOT value_CUDAToolkit_ROOT)
    set(value_CUDAToolkit_ROOT "$ENV{CUDAToolkit_ROOT}")
  endif()
  foreach(variable CUDAToolkit_ROOT CMAKE_CUDA_COMPILER_TOOLKIT_ROOT CUDA_PATH)
    if(value_${variable})
      get_filename_component(root "${value_${variable}}" ABSOLUTE)
      string(REGEX REPLACE "/(targets/x86_64-linux|bin)$" "" root "${root}")
      _ferry_toolkit_problem("${root}" problem)
      if(problem)
        message(FATAL_ERROR "${variable} is set, but ${problem}.")
      endif()
      set(${out} "${root}" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  set(candidates ${ARGN})
  find_program(ferry_on_path NAMES nvcc ptxas NO_CACHE)
  if(ferry_on_path)
    file(REAL_PATH "${ferry_on_path}" program)
    get_filename_component(root "${program}/../.." ABSOLUTE)
    list(APPEND candidates "${root}")
  endif()
  file(GLOB versioned /usr/local/cuda-*)
  list(SORT versioned COMPARE NATURAL ORDER DESCENDING)
  set(${out} "" PARENT_SCOPE)
  foreach(root IN LISTS candidates ITEMS /usr/local/cuda ${versioned})
    _ferry_toolkit_problem("${root}" problem)
    if(NOT problem)
      set(${out} "${root}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Clang and CMake know only NVIDIA's layout, with bin/, include/, lib64/ and nvvm/ side by side.
# Sets `out` to the toolkit `root` if it has that layout. Otherwise this fills the folder `links`
# with symbolic links in that layout, and sets `out` to it.
function(_ferry_toolkit_in_standard_layout root links out)
  _ferry_toolkit_headers("${root}" folder)
  if(folder STREQUAL root)
    set(${out} "${root}" PARENT_SCOPE)
    return()
  endif()
  file(MAKE_DIRECTORY "${links}/bin")
  foreach(name __nvcc_device_query crt cudafe++ cuobjdump fatbinary nvcc nvcc.profile nvdisasm
               nvlink ptxas)
    if(EXISTS "${root}/bin/${name}")
      file(CREATE_LINK "${root}/bin/${name}" "${links}/bin/${name}" SYMBOLIC)
    endif()
  endforeach()
  file(CREATE_LINK "${root}/nvvm" "${links}/nvvm" SYMBOLIC)
  file(CREATE_LINK "${folder}/include" "${links}/include" SYMBOLIC)
  file(CREATE_LINK "${folder}/lib" "${links}/lib" SYMBOLIC)
  file(CREATE_LINK "${folder}/lib" "${links}/lib64" SYMBOLIC)
  set(${out} "${links}" PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  _ferry_find_toolkit(root ${FERRY_CUDA_ROOT})
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${root}")
endif()
