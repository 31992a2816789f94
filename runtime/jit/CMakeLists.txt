# libferry_rt loads it from its own folder, when a launch first needs a variant.
add_library(ferry_jit MODULE ArgumentGuard.cpp CompileVariant.cpp ImportSymbols.cpp KnownValues.cpp)
target_link_libraries(ferry_jit PRIVATE ferry_passes ferry_format ${FERRY_LLVM_LIBRARY}
                      Threads::Threads)
target_link_options(ferry_jit PRIVATE LINKER:-z,defs)
install(TARGETS ferry_jit LIBRARY DESTINATION lib)
