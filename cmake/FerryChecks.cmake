# Says at configure time why a compiler cannot work with Ferry.

function(_ferry_refuse problem)
  message(FATAL_ERROR "Ferry needs Clang 22 as the CUDA compiler, but ${problem}.\n"
          "To fix this, configure a new build folder with\n"
          " --toolchain ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/FerryToolchain.cmake\n"
          "and without CMAKE_CUDA_COMPILER or CUDACXX.")
endfunction()

function(_ferry_check_compiler compiler)
  execute_process(COMMAND "${compiler}" --version OUTPUT_VARIABLE said RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    _ferry_refuse("'${compiler}' does not run: ${failed}")
  elseif(said MATCHES "^nvcc")
    _ferry_refuse("'${compiler}' is nvcc")
  elseif(NOT said MATCHES "clang version ([0-9.]+)")
    _ferry_refuse("'${compiler}' is not Clang")
  elseif(NOT CMAKE_MATCH_1 MATCHES "^22\\.")
    string(REGEX MATCH "version ([0-9.]+)" unused "${said}")
    _ferry_refuse("'${compiler}' is Clang ${CMAKE_MATCH_1}")
  endif()
endfunction()

function(_ferry_check_cuda_language prefix)
  get_property(done GLOBAL PROPERTY FERRY_CHECKED)
  if(done)
    return()
  endif()
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    _ferry_refuse("the project has not enabled the language CUDA; add it to project(), too")
  endif()
  if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^22\\.")
    _ferry_check_compiler("${CMAKE_CUDA_COMPILER}")
  endif()

  include("${prefix}/lib/cmake/Ferry/FerryFacts.cmake")
  if(NOT CMAKE_CUDA_COMPILER_TOOLKIT_VERSION MATCHES "^(${FERRY_BUILT_WITH_CUDA_MAJOR}\\.|$)")
    set(root "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
    # The toolchain file has made this folder of links to the user's toolkit.
    if(root STREQUAL "${CMAKE_BINARY_DIR}/ferry-cuda")
      file(READ_SYMLINK "${root}/nvvm" root)
      get_filename_component(root "${root}" DIRECTORY)
    endif()
    message(FATAL_ERROR "The project uses CUDA ${CMAKE_CUDA_COMPILER_TOOLKIT_VERSION} at "
            "${root}, but Ferry was built with CUDA "
            "${FERRY_BUILT_WITH_CUDA_VERSION} at ${FERRY_BUILT_WITH_CUDA}.\nTo fix this, configure a "
            "new build folder with CUDAToolkit_ROOT set to a toolkit of version "
            "${FERRY_BUILT_WITH_CUDA_MAJOR}, or build Ferry with yours.")
  endif()

  # As a part of this project, the plugin is still to be built.
  if(NOT TARGET FerryClang)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" ${CMAKE_CUDA_COMPILER_ARG1} -fsyntax-only
                            "-fplugin=${prefix}/lib/FerryClang.so" -x c++ /dev/null
                    RESULT_VARIABLE failed ERROR_VARIABLE said ERROR_STRIP_TRAILING_WHITESPACE)
    if(failed)
      message(FATAL_ERROR "'${CMAKE_CUDA_COMPILER}' cannot load Ferry:\n ${said}\nTo fix this, use "
              "${FERRY_BUILT_WITH_CLANG}, or build Ferry with FERRY_LLVM_CONFIG set to this "
              "Clang's llvm-config.")
    endif()
  endif()
  set_property(GLOBAL PROPERTY FERRY_CHECKED ON)
endfunction()
