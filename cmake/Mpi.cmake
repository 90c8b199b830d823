# dendrix-mpi: the command's own sources under another main. It is built only where MPI is found;
# -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out. The library itself never links MPI.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_executable(dendrix-mpi cli/mpi/main.c)
  target_link_libraries(dendrix-mpi PRIVATE dendrix_commands MPI::MPI_C)
  set_target_properties(dendrix-mpi PROPERTIES LINKER_LANGUAGE C)
  install(TARGETS dendrix-mpi OPTIONAL)
endif()
