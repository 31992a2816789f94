add_executable(ferry-manifest DeviceImages.cpp Main.cpp
               ${PROJECT_SOURCE_DIR}/llvm-passes/capture/ManifestPrinter.cpp)
target_link_libraries(ferry-manifest PRIVATE ferry_format ferry_llvm_headers ${FERRY_LLVM_LIBRARY})
install(TARGETS ferry-manifest RUNTIME DESTINATION bin)
