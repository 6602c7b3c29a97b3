# esgen_add_library(), and the settings that all of ESGen's targets share.

function(_esgen_set_build_options target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    CXX_SCAN_FOR_MODULES OFF
    UNITY_BUILD OFF
    OPTIMIZE_DEPENDENCIES ON) # A static library does not wait for the runtime to compile.
  if(NOT CMAKE_PROJECT_NAME STREQUAL "ESGen") # A project's warning flags are meant for its own code.
    target_compile_options(${target} PRIVATE -w)
  endif()
  get_target_property(type ${target} TYPE)
  if(type MATCHES "SHARED|MODULE" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE "LINKER:-z,relro,-z,now,-z,noexecstack")
  endif()
endfunction()

# For sources whose speed does not matter: -Os gives smaller code, and compiles faster.
function(_esgen_optimise_for_size)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>>:-Os>")
endfunction()

function(_esgen_link_backend target)
  _esgen_choose_backend(backend)
  if(backend STREQUAL "cann")
    _esgen_link_cann(${target})
  else()
    target_link_libraries(${target} PUBLIC ESGen::runtime)
  endif()
endfunction()

# Makes `target` the library of the operators that were generated into `directory`.
function(_esgen_compile target directory)
  _esgen_shards(shards "${directory}")
  target_sources(${target} PRIVATE ${shards})
  _esgen_wait_for_code(${target} "${directory}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${directory}>")
  _esgen_set_build_options(${target})
  _esgen_optimise_for_size(${shards})
  set_property(SOURCE ${shards} APPEND PROPERTY COMPILE_OPTIONS -fmerge-all-constants) # Many operators have equal ports.
  _esgen_link_backend(${target})
  _esgen_choose_backend(backend)
  get_target_property(type ${target} TYPE)
  if(backend STREQUAL "portable" AND type STREQUAL "STATIC_LIBRARY")
    # A program that only loads graphs calls no operator, and must still find them all.
    list(GET shards 0 shard)
    get_filename_component(shard "${shard}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "esgen_shard_${shard}" anchor)
    target_link_options(${target} INTERFACE "LINKER:--undefined=${anchor}")
  endif()
endfunction()

function(_esgen_absolute_paths variable base)
  set(paths "")
  foreach(path ${${variable}})
    get_filename_component(path "${path}" ABSOLUTE BASE_DIR "${base}")
    list(APPEND paths "${path}")
  endforeach()
  set(${variable} "${paths}" PARENT_SCOPE)
endfunction()

# esgen_add_library(<name> [STATIC | SHARED]
#                   [PROTOS <file or folder>... | OPP_PATH <folder>] [OPS <type>...] [EXCLUDE_OPS <type>...]
#                   [IGNORE_PROTOS <glob>...] [INCLUDE_DIRS <folder>...] [DEFINES <name>[=<value>]...]
#                   [UNDEFINES <name>...] [HISTORY <folder> [RELEASE_VERSION <version>]] [STRICT]
#                   [SHAPE_FUNCTIONS <file or folder>...]
#                   [PYTHON [PYTHON_PACKAGE <name>] [PYTHON_DESTINATION <folder>]])
function(esgen_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED;STRICT;PYTHON"
    "OPP_PATH;HISTORY;RELEASE_VERSION;PYTHON_PACKAGE;PYTHON_DESTINATION"
    "PROTOS;IGNORE_PROTOS;INCLUDE_DIRS;DEFINES;UNDEFINES;OPS;EXCLUDE_OPS;SHAPE_FUNCTIONS")
  set(error "esgen_add_library(${name}):")
  # An empty variable must not fall back to the default. The other lists may well be empty.
  foreach(keyword PROTOS OPP_PATH OPS SHAPE_FUNCTIONS HISTORY RELEASE_VERSION PYTHON_PACKAGE PYTHON_DESTINATION)
    if(keyword IN_LIST ARGN AND "${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "${error} no value for ${keyword}")
    endif()
  endforeach()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(FATAL_ERROR "${error} unknown arguments: ${unknown}")
  elseif(arg_STATIC AND arg_SHARED)
    message(FATAL_ERROR "${error} give STATIC or SHARED, not both")
  elseif(DEFINED arg_PROTOS AND DEFINED arg_OPP_PATH)
    message(FATAL_ERROR "${error} give PROTOS or OPP_PATH, not both")
  elseif(DEFINED arg_RELEASE_VERSION AND NOT DEFINED arg_HISTORY)
    message(FATAL_ERROR "${error} RELEASE_VERSION needs HISTORY")
  elseif((DEFINED arg_PYTHON_PACKAGE OR DEFINED arg_PYTHON_DESTINATION) AND NOT arg_PYTHON)
    message(FATAL_ERROR "${error} PYTHON_PACKAGE and PYTHON_DESTINATION need PYTHON")
  elseif(DEFINED arg_PYTHON_PACKAGE AND NOT "${arg_PYTHON_PACKAGE}." MATCHES "^([A-Za-z_][A-Za-z0-9_]*\\.)+$")
    message(FATAL_ERROR "${error} PYTHON_PACKAGE: Python cannot import '${arg_PYTHON_PACKAGE}'")
  endif()

  foreach(paths arg_PROTOS arg_OPP_PATH arg_INCLUDE_DIRS arg_HISTORY arg_SHAPE_FUNCTIONS)
    _esgen_absolute_paths(${paths} "${CMAKE_CURRENT_SOURCE_DIR}")
  endforeach()
  if(arg_PROTOS)
    set(prototypes PROTOS ${arg_PROTOS})
  elseif(arg_OPP_PATH)
    set(prototypes OPP_PATH "${arg_OPP_PATH}")
  else()
    _esgen_builtin_prototypes(prototypes)
  endif()
  if(arg_PYTHON AND NOT DEFINED arg_PYTHON_PACKAGE)
    set(arg_PYTHON_PACKAGE ${name})
  endif()

  set(flags --no_ge_plugin)
  set(keywords OPS EXCLUDE_OPS HISTORY RELEASE_VERSION)
  set(flag_names ops exclude_ops history_registry release_version)
  foreach(keyword IN LISTS keywords)
    list(POP_FRONT flag_names flag)
    list(JOIN arg_${keyword} "," value)
    if(NOT value STREQUAL "")
      list(APPEND flags "--${flag}=${value}")
    endif()
  endforeach()
  list(TRANSFORM arg_IGNORE_PROTOS PREPEND --ignore_protos=)
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND --include_dir=)
  list(TRANSFORM arg_DEFINES PREPEND --define=)
  list(TRANSFORM arg_UNDEFINES PREPEND --undefine=)
  list(APPEND flags ${arg_IGNORE_PROTOS} ${arg_INCLUDE_DIRS} ${arg_DEFINES} ${arg_UNDEFINES})
  if(arg_STRICT)
    list(APPEND flags --strict)
  endif()
  if(arg_PYTHON)
    list(APPEND flags --python_package)
  endif()

  string(REGEX REPLACE "^es_" "" module "${name}")
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/esgen/${name}")
  _esgen_generate("${directory}" MODULE "${module}" ${prototypes} ARGUMENTS ${flags})

  set(type "")
  if(arg_STATIC)
    set(type STATIC)
  elseif(arg_SHARED)
    set(type SHARED)
  endif()
  add_library(${name} ${type})
  _esgen_compile(${name} "${directory}")

  set_property(TARGET ${name} PROPERTY PUBLIC_HEADER "${ESGEN_HEADERS}")
  if(NOT CMAKE_INSTALL_INCLUDEDIR)
    set(CMAKE_INSTALL_INCLUDEDIR include)
  endif()
  target_include_directories(${name} INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

  if(arg_PYTHON)
    _esgen_add_python_package(${name}_python "${directory}" "${arg_PYTHON_PACKAGE}" "${arg_PYTHON_DESTINATION}")
  endif()
  if(arg_SHAPE_FUNCTIONS)
    _esgen_add_shape_functions(${name} "${directory}" "${arg_SHAPE_FUNCTIONS}" "${ESGEN_OPERATORS}")
  endif()

  list(LENGTH ESGEN_OPERATORS count)
  message(STATUS "ESGen: ${name}: ${count} operator(s)")
endfunction()
