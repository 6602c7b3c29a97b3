# Replaces CANN's module of this name: add_es_library() and add_es_library_and_whl(). See docs/reference/switching.md.

include("${CMAKE_CURRENT_LIST_DIR}/ESGenConfig.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ESGenEsPackage.cmake")

set(GenerateEsPackage_VERSION 1.0.0)
set(GenerateEsPackage_FUNCTIONS add_es_library_and_whl add_es_library)
set(GenerateEsPackage_DIR "${CMAKE_CURRENT_LIST_DIR}")

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(GenerateEsPackage
  REQUIRED_VARS GenerateEsPackage_DIR VERSION_VAR GenerateEsPackage_VERSION)
