# ESGen::runtime and ESGen::ops. Unless they are prebuilt, both are compiled only if something links them.

set(ESGEN_OPS_PROTOS "" CACHE STRING "Prototypes of ESGen::ops (default: CANN's if found, else those of esgen.ops)")

# Unlike an alias, an imported target keeps its name in the consumer's install(EXPORT) and need not be exported too.
function(_esgen_publish name)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${ARGN}" INTERFACE_COMPILE_FEATURES cxx_std_17)
endfunction()

# Compiles the sources as one translation unit, which halves the time: most of it goes to the standard library.
# UNITY_BUILD would put that unit in the build folder, so that a compiler cache missed in every other one.
function(_esgen_add_unit target)
  if(CMAKE_VERSION VERSION_LESS 3.20 AND CMAKE_GENERATOR MATCHES "Makefiles") # Those do not know what -include reads.
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  set(sources ${ARGN})
  list(POP_BACK sources last)
  target_sources(${target} PRIVATE "${last}")
  foreach(source IN LISTS sources)
    set_property(SOURCE "${last}" APPEND PROPERTY COMPILE_OPTIONS -include "${source}")
  endforeach()
endfunction()

function(_esgen_add_folder target folder)
  _esgen_glob(sources "${folder}" "*.cpp")
  _esgen_add_unit(${target} ${sources})
endfunction()

function(_esgen_add_runtime)
  _esgen_choose_backend(backend)
  if(backend STREQUAL "cann")
    _esgen_add_cann_adapter()
    _esgen_publish(ESGen::runtime CANN::es)
    set_target_properties(ESGen::runtime PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_ESGEN_ROOT}/csrc/common")
    return()
  endif()

  # Static, so that a generated library or a program has no sibling to find at run time.
  add_library(esgen_runtime STATIC EXCLUDE_FROM_ALL)
  _esgen_glob(folders "${_ESGEN_ROOT}/csrc/portable" "*.cpp")
  string(REPLACE "${_ESGEN_ROOT}/csrc/portable/" "" folders "${folders}")
  list(TRANSFORM folders REPLACE "/.*" "")
  list(REMOVE_DUPLICATES folders)
  list(REMOVE_ITEM folders passes rewrite) # See _esgen_add_passes() and _esgen_add_matcher().
  foreach(folder IN LISTS folders)
    _esgen_add_folder(esgen_runtime "${_ESGEN_ROOT}/csrc/portable/${folder}")
  endforeach()
  _esgen_glob(thin_sources "${_ESGEN_ROOT}/csrc/portable" "api/*.cpp")
  _esgen_optimise_for_size(${thin_sources})
  _esgen_set_build_options(esgen_runtime)
  target_include_directories(esgen_runtime
    PRIVATE "${_ESGEN_ROOT}/csrc/portable"
    PUBLIC "${_ESGEN_ROOT}/csrc/common" "${_ESGEN_ROOT}/csrc/portable/include")
  _esgen_publish(ESGen::runtime esgen_runtime)
endfunction()

# Gives the arguments of _esgen_generate() that name the built-in operators. Sets <result>_origin to `chosen`,
# `installed` or `built_in`, or to `wheel` for those that ESGen's wheel was built with.
function(_esgen_builtin_prototypes result)
  get_filename_component(kept "${_ESGEN_ROOT}/../../esgen/ops/prototypes" ABSOLUTE)
  _esgen_choose_backend(backend)
  _esgen_find_cann()
  set(opp "${CANN_OPP_DIR}")
  if(NOT opp)
    set(opp "$ENV{ASCEND_OPP_PATH}")
  endif()

  set(origin wheel)
  if(ESGEN_OPS_PROTOS)
    _esgen_absolute_paths(ESGEN_OPS_PROTOS "${CMAKE_SOURCE_DIR}")
    set(arguments PROTOS ${ESGEN_OPS_PROTOS})
    set(origin chosen)
  elseif(backend STREQUAL "portable" AND EXISTS "${kept}/chosen")
    set(arguments PROTOS "${kept}/chosen")
  elseif(backend STREQUAL "cann"
         OR (opp AND (EXISTS "${opp}/built-in/op_proto/inc" OR EXISTS "${opp}/built-in/op_graph/inc")))
    set(arguments OPP_PATH "${opp}")
    set(origin installed)
  elseif(EXISTS "${kept}/installed")
    set(arguments PROTOS "${kept}/installed")
  else()
    set(arguments PROTOS "${_ESGEN_ROOT}/ops")
    set(origin built_in)
  endif()
  set(${result} "${arguments}" PARENT_SCOPE)
  set(${result}_origin ${origin} PARENT_SCOPE)
endfunction()

# Generated at build time, so that a project which does not link it needs neither the time nor the prototypes.
function(_esgen_add_builtin_operators)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/esgen/esgen_ops")
  _esgen_builtin_prototypes(prototypes)
  _esgen_generate("${directory}" MODULE all ${prototypes} ARGUMENTS --no_ge_plugin --versioned_symbols
    BUILD_TIME esgen_ops_generate)
  add_library(esgen_ops STATIC EXCLUDE_FROM_ALL)
  set_property(TARGET esgen_ops PROPERTY ESGEN_ORIGIN ${prototypes_origin})
  _esgen_compile(esgen_ops "${directory}")
  _esgen_publish(ESGen::ops esgen_ops)
endfunction()
