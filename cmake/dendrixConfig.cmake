# Provides dendrix::dendrix (shared) and dendrix::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/dendrixTargets.cmake)
