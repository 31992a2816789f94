# Ferry as a part of another project, through FetchContent or add_subdirectory. The plugin runs
# inside Clang, so it is optimized in every kind of build, and takes none of the project's flags:
# with a sanitizer, say, Clang could not load it.

foreach(kind CXX EXE_LINKER MODULE_LINKER SHARED_LINKER)
  set(CMAKE_${kind}_FLAGS "")
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_${kind}_FLAGS_${configuration} "")
  endforeach()
endforeach()
set(CMAKE_CXX_FLAGS "-O2 -DNDEBUG")
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS)
  set_property(DIRECTORY PROPERTY ${property} "")
endforeach()
foreach(default CXX_CLANG_TIDY DEBUG_POSTFIX INTERPROCEDURAL_OPTIMIZATION UNITY_BUILD)
  set(CMAKE_${default} "")
endforeach()
