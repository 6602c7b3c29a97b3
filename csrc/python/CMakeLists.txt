# The compiled parts of the esgen wheel.

_esgen_check_extension_suffix()

# Only pybind11's headers: its CMake functions would ask an interpreter what the check above has settled.
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 3.0 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

function(_esgen_add_extension name)
  add_library(${name} MODULE ${ARGN})
  _esgen_make_extension(${name} ${name} ".${SKBUILD_SOABI}.so")
  target_link_libraries(${name} PRIVATE pybind11::headers)
  if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 8))
    target_compile_options(${name} PRIVATE # Assertions name their files.
      "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." "-ffile-prefix-map=${pybind11_INCLUDE_DIR}=.")
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION esgen)
endfunction()

set(csrc "${PROJECT_SOURCE_DIR}/csrc")
_esgen_add_extension(_core)
# Operator calls must be fast. The pybind11 bindings need not be, and they take the longest to compile.
_esgen_glob(calls "${CMAKE_CURRENT_SOURCE_DIR}/core" "*.cpp")
_esgen_glob(bindings "${CMAKE_CURRENT_SOURCE_DIR}/core/bindings" "*.cpp")
list(REMOVE_ITEM calls ${bindings})
_esgen_add_unit(_core ${bindings})
_esgen_add_unit(_core ${calls})
_esgen_optimise_for_size(${bindings})
target_link_libraries(_core PRIVATE ESGen::pybind11 esgen_runtime)
target_include_directories(_core PRIVATE core ops "${csrc}/portable")

# ESGen's own operators are part of _core, so that a loaded graph knows them whatever was imported.
set(ops "${CMAKE_CURRENT_BINARY_DIR}/esgen/es_builtin")
_esgen_builtin_prototypes(prototypes)
_esgen_generate("${ops}" MODULE builtin ${prototypes} ARGUMENTS --no_ge_plugin --python_package)
_esgen_shards(shards "${ops}")
_esgen_wait_for_code(_core "${ops}")
target_sources(_core PRIVATE ${shards} "${ops}/python/table.cpp")
set_property(SOURCE ${shards} APPEND PROPERTY COMPILE_DEFINITIONS ESGEN_DESCRIPTORS_ONLY)
foreach(name __init__.py __init__.pyi _docs.json py.typed)
  install(FILES "${ops}/python/${name}" DESTINATION esgen/ops)
endforeach()
install(FILES ops/builtin.py DESTINATION esgen/ops RENAME _ops.py)
if(NOT prototypes_origin STREQUAL "built_in")
  _esgen_step(record record)
  add_custom_target(esgen_record ALL COMMAND ${record} "${ops}" "${ops}.record" VERBATIM)
  install(DIRECTORY "${ops}.record/" DESTINATION esgen/ops/prototypes/${prototypes_origin})
endif()

add_subdirectory(cann)
