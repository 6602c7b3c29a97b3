# add_es_library() and add_es_library_and_whl(), with the arguments, targets and output layout of CANN's.

cmake_policy(VERSION 3.16...4.0)
include("${CMAKE_CURRENT_LIST_DIR}/ESGenProtoTarget.cmake")

# Sets es_<NAME> from CANN's GE_ES_<NAME> variables.
function(_esgen_read_release_settings)
  foreach(name BRANCH_NAME EXTRACT_HISTORY RELEASE_VERSION RELEASE_DATE)
    if(NOT DEFINED GE_ES_${name})
      set(GE_ES_${name} "$ENV{GE_ES_${name}}")
    endif()
    if(GE_ES_BRANCH_NAME STREQUAL "master") # CANN's pipelines rely on this to archive release branches only.
      set(es_${name} "" PARENT_SCOPE)
    else()
      set(es_${name} "${GE_ES_${name}}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# <name>_obj, <name>_so and <name>_a.
function(_esgen_add_es_libraries name directory)
  add_library(${name}_obj OBJECT)
  _esgen_compile(${name}_obj "${directory}")
  if(DEFINED AIR_COMMON_DYNAMIC_COMPILE_OPTION)
    target_compile_options(${name}_obj PRIVATE ${AIR_COMMON_DYNAMIC_COMPILE_OPTION})
  else()
    target_compile_options(${name}_obj PRIVATE -fstack-protector-strong)
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
      target_compile_options(${name}_obj PRIVATE $<$<CONFIG:>:-O2>) # Projects of this kind seldom set a build type.
    endif()
  endif()

  add_library(${name}_so SHARED $<TARGET_OBJECTS:${name}_obj>)
  add_library(${name}_a STATIC $<TARGET_OBJECTS:${name}_obj>)
  foreach(library ${name}_so ${name}_a)
    # The libraries are shipped as built, so they must not point into this machine.
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${name} SKIP_BUILD_RPATH ON)
    target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${directory}>")
    _esgen_set_build_options(${library})
    _esgen_link_backend(${library})
  endforeach()
  target_link_options(${name}_so PRIVATE $<$<CONFIG:Release>:-s>)
endfunction()

# The name says what the wheel holds: a library for one machine, and no code that is tied to a Python release.
function(_esgen_wheel_name result name version)
  set(number "(0|[1-9][0-9]*)")
  if(NOT version MATCHES "^${number}(\\.${number})*((a|b|rc)[0-9]+)?(\\.post[0-9]+)?(\\.dev[0-9]+)?(\\+[a-z0-9.]+)?$")
    message(FATAL_ERROR "VERSION ${version} is not a Python package version in normal form, such as 1.2.0 or 8.5rc1")
  endif()
  string(REGEX REPLACE "^(arm64|ARM64)$" aarch64 machine "${CMAKE_SYSTEM_PROCESSOR}")
  set(${result} "${name}-${version}-py3-none-linux_${machine}.whl" PARENT_SCOPE)
endfunction()

# add_es_library_and_whl(ES_LINKABLE_AND_ALL_TARGET <name> OPP_PROTO_TARGET <target> [OUTPUT_PATH <folder>]
#                        [EXCLUDE_OPS <type>...] [VERSION <of the wheel>] [SKIP_WHL])
function(add_es_library_and_whl)
  cmake_parse_arguments(arg SKIP_WHL "ES_LINKABLE_AND_ALL_TARGET;OPP_PROTO_TARGET;OUTPUT_PATH;VERSION"
    EXCLUDE_OPS ${ARGN})
  _esgen_choose_backend(backend)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(FATAL_ERROR "unknown arguments: ${unknown}")
  elseif(NOT arg_ES_LINKABLE_AND_ALL_TARGET OR NOT arg_OPP_PROTO_TARGET)
    message(FATAL_ERROR "ES_LINKABLE_AND_ALL_TARGET and OPP_PROTO_TARGET are required")
  elseif(NOT arg_SKIP_WHL AND NOT backend STREQUAL "cann")
    message(FATAL_ERROR "add_es_library_and_whl makes a plugin for CANN's ge.es, but the backend is portable. "
      "Source CANN's set_env.sh, or use esgen_add_library(... PYTHON), whose package needs no CANN.")
  endif()
  if(NOT DEFINED arg_VERSION)
    set(arg_VERSION 1.0.0)
  endif()
  list(JOIN arg_EXCLUDE_OPS "," arg_EXCLUDE_OPS)
  _esgen_read_release_settings()
  if(es_EXTRACT_HISTORY AND es_RELEASE_VERSION STREQUAL "")
    message(FATAL_ERROR "GE_ES_EXTRACT_HISTORY needs GE_ES_RELEASE_VERSION")
  endif()
  set(name ${arg_ES_LINKABLE_AND_ALL_TARGET})
  string(REGEX REPLACE "^es_" "" module "${name}")
  set(build_dir "${CMAKE_CURRENT_BINARY_DIR}/${name}_build")
  set(directory "${build_dir}/generated_code")
  set(output "${build_dir}")
  if(arg_OUTPUT_PATH)
    get_filename_component(output "${arg_OUTPUT_PATH}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  _esgen_find_cann()
  set(flags "--exclude_ops=${arg_EXCLUDE_OPS}")
  set(registry "")
  if(CANN_FOUND AND EXISTS "${CANN_OPP_DIR}/history_registry/${module}/index.json")
    set(registry "${CANN_OPP_DIR}/history_registry/${module}")
    list(APPEND flags "--history_registry=${registry}" "--release_version=${es_RELEASE_VERSION}"
      "--release_date=${es_RELEASE_DATE}")
  endif()
  _esgen_prototypes_of_target(prototypes ${arg_OPP_PROTO_TARGET} "${build_dir}")
  _esgen_generate("${directory}" MODULE "${module}" ${prototypes} ARGUMENTS ${flags} BUILD_TIME generate_${name}_code)
  _esgen_add_es_libraries(${name} "${directory}")

  set(wheel "")
  if(NOT arg_SKIP_WHL)
    _esgen_wheel_name(wheel ${name} "${arg_VERSION}")
    set(wheel "${build_dir}/python_package/dist/${wheel}")
    _esgen_step(pack pack)
    add_custom_command(OUTPUT "${wheel}"
      COMMAND ${pack} ${name} "${directory}" $<TARGET_FILE:${name}_so> "${wheel}"
      DEPENDS ${name}_so "${directory}/esgen_c.h" # touched whenever a generated file changes
      COMMENT "Packing the ge.es plugin ${name}"
      VERBATIM)
  endif()
  add_custom_target(generate_${name}_whl ALL DEPENDS ${wheel})

  # These steps write only what differs, and so can run at every build: the folder is whole again if it was emptied.
  set(history "")
  if(registry OR es_EXTRACT_HISTORY)
    _esgen_step(history history)
    list(PREPEND history COMMAND)
    list(APPEND history "${directory}" "${output}")
  endif()
  if(es_EXTRACT_HISTORY)
    list(APPEND history
      "--release_version=${es_RELEASE_VERSION}" "--release_date=${es_RELEASE_DATE}" "--branch_name=${es_BRANCH_NAME}")
  endif()
  add_custom_target(build_${name} ALL ${history} VERBATIM)
  add_dependencies(build_${name} ${name}_so ${name}_a generate_${name}_whl)
  if(arg_OUTPUT_PATH)
    _esgen_step(publish publish)
    add_custom_target(install_${name}
      COMMAND ${publish} ${name} "${directory}" "${output}" $<TARGET_FILE:${name}_so> $<TARGET_FILE:${name}_a> ${wheel}
      COMMENT "Updating ${name} in ${output}"
      VERBATIM)
    add_dependencies(install_${name} ${name}_so ${name}_a generate_${name}_whl)
    add_dependencies(build_${name} install_${name})
  endif()

  add_library(${name} INTERFACE)
  add_dependencies(${name} build_${name})
  target_link_libraries(${name} INTERFACE ${name}_so)
  if(backend STREQUAL "cann" AND NOT CMAKE_CROSSCOMPILING)
    target_link_directories(${name} INTERFACE "${CANN_HOME}/lib64") # Users link `graph` and `c_sec` by bare name.
  endif()
endfunction()

function(add_es_library)
  add_es_library_and_whl(${ARGN} SKIP_WHL)
endfunction()
