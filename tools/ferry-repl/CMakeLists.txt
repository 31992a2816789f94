add_executable(ferry-repl Cells.cpp Characters.cpp Editor.cpp History.cpp Keyboard.cpp Main.cpp
               Prompt.cpp Screen.cpp Script.cpp)
target_link_libraries(ferry-repl PRIVATE ferry_session ferry_llvm_headers ${FERRY_LLVM_LIBRARY})
install(TARGETS ferry-repl RUNTIME DESTINATION bin)
