# The wheel: the extension module with the library linked in, and the command.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB core_sources CONFIGURE_DEPENDS core/*.c)
Python_add_library(_core MODULE ${core_sources})
set_target_properties(_core PROPERTIES SUFFIX .abi3.so)
target_link_libraries(_core PRIVATE dendrix_static)
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)

install(TARGETS _core DESTINATION dendrix COMPONENT wheel)
install(PROGRAMS $<TARGET_FILE:dendrix> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
