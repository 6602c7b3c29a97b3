# Installed in <environment>/share/esgen under the names of the package's two files. find_package looks there when
# <environment>/bin is on PATH.

get_filename_component(_esgen_file "${CMAKE_CURRENT_LIST_FILE}" NAME)
file(GLOB _esgen_file "${CMAKE_CURRENT_LIST_DIR}/../../lib*/python3*/*-packages/esgen/cmake/${_esgen_file}")
if(_esgen_file)
  list(GET _esgen_file 0 _esgen_file)
  get_filename_component(_esgen_file "${_esgen_file}" ABSOLUTE)
  include("${_esgen_file}")
else()
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
