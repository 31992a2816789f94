configure_file(ferry_doctor.py ${PROJECT_BINARY_DIR}/bin/ferry-doctor @ONLY)
configure_file(probe.cu ${PROJECT_BINARY_DIR}/share/ferry/probe.cu COPYONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/ferry-doctor DESTINATION bin)
