# The compiled parts of the esgen wheel.

_esgen_check_extension_suffix()

# Only pybind11's headers: its CMake functions would ask an interpreter what the check above has settled.
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 3.0 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

function(_esgen_add_extension name)
  add_library(${name} MODULE ${ARGN})
  _esgen_make_extension(${name} ${name} ".${SKBUILD_SOABI}.so")
  target_link_libraries(${name} PRIVATE pybind11::headers)
  target_compile_options(${name} PRIVATE # Assertions name their files.
    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." "-ffile-prefix-map=${pybind11_INCLUDE_DIR}=.")
  install(TARGETS ${name} LIBRARY DESTINATION esgen)
endfunction()

set(csrc "${PROJECT_SOURCE_DIR}/csrc")
_esgen_add_extension(_core)
_esgen_add_folder(_core "${CMAKE_CURRENT_SOURCE_DIR}/core")
foreach(folder core io)
  _esgen_add_folder(_core "${csrc}/portable/${folder}")
endforeach()
target_include_directories(_core PRIVATE core ops "${csrc}/common" "${csrc}/portable" "${csrc}/portable/include")

esgen_add_library(es_builtin PYTHON PYTHON_PACKAGE esgen.ops)
set_target_properties(es_builtin PROPERTIES EXCLUDE_FROM_ALL ON) # Only its Python package goes into the wheel.

add_subdirectory(cann)
