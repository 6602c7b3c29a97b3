# Finds the prototypes that add_es_library()'s OPP_PROTO_TARGET stands for, without building or loading it.

function(_esgen_refuse_compiled_prototypes target problem)
  message(FATAL_ERROR "OPP_PROTO_TARGET ${target}: ${problem}. ESGen reads prototypes from source and loads no "
    "library. If a compiled one is all you have, put it in <dir>/op_proto/custom and run CANN's own tool once:\n"
    "  ASCEND_OPP_PATH=<dir> $ASCEND_HOME_PATH/bin/gen_esb --es_mode=extract_history --release_version=1 "
    "--output_dir=<dir>\n"
    "Then name <dir>/registry/1, which holds operators.json, in the INTERFACE_LIBRARY_OUTPUT_DIRECTORY property of an "
    "INTERFACE target.")
endfunction()

function(_esgen_prototypes_of_folder result target)
  get_target_property(folder ${target} INTERFACE_LIBRARY_OUTPUT_DIRECTORY)
  if(NOT folder)
    message(FATAL_ERROR "OPP_PROTO_TARGET ${target} is an INTERFACE library, so its property "
      "INTERFACE_LIBRARY_OUTPUT_DIRECTORY must name the folder of the prototypes.")
  endif()
  get_filename_component(folder "${folder}" ABSOLUTE)
  get_filename_component(parent "${folder}" DIRECTORY)
  foreach(candidate "${folder}/inc" "${parent}/op_graph/inc" "${folder}/operators.json")
    if(NOT EXISTS "${candidate}")
      continue()
    elseif(candidate MATCHES "^(.+)/built-in/op_(proto|graph)/inc$")
      set(${result} OPP_PATH "${CMAKE_MATCH_1}" PARENT_SCOPE) # The vendors' operators come first, as in the engine.
    else()
      set(${result} PROTOS "${candidate}" PARENT_SCOPE)
    endif()
    return()
  endforeach()
  _esgen_refuse_compiled_prototypes(${target} "${folder} has no inc/, ../op_graph/inc/ or operators.json")
endfunction()

# `target` and the object libraries that are linked into it.
function(_esgen_compiled_parts result target)
  set(parts ${target})
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending part)
    get_property(sources TARGET ${part} PROPERTY SOURCES)
    get_property(links TARGET ${part} PROPERTY LINK_LIBRARIES)
    string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
    list(TRANSFORM objects REPLACE "^TARGET_OBJECTS:" "")
    foreach(name IN LISTS objects links)
      if(TARGET "${name}" AND NOT name IN_LIST parts)
        get_target_property(type ${name} TYPE)
        if(type STREQUAL "OBJECT_LIBRARY")
          list(APPEND parts ${name})
          list(APPEND pending ${name})
        endif()
      endif()
    endforeach()
  endwhile()
  set(${result} ${parts} PARENT_SCOPE)
endfunction()

# What must be built before the sources of `target` can be read.
function(_esgen_source_dependencies result target)
  get_property(depends TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  string(GENEX_STRIP "${sources}" sources)
  set(generated "")
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${source_dir}")
    if(NOT EXISTS "${path}")
      get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${binary_dir}")
    endif()
    if(source_dir STREQUAL CMAKE_CURRENT_SOURCE_DIR)
      get_source_file_property(is_generated "${path}" GENERATED)
      if(is_generated)
        list(APPEND generated "${path}")
      endif()
    else()
      # The rules of another directory are out of sight, but what they make lies in the build tree.
      string(FIND "${path}" "${CMAKE_BINARY_DIR}/" position)
      if(position EQUAL 0 AND NOT depends)
        list(APPEND generated "${path}")
      endif()
    endif()
  endforeach()
  if(generated AND NOT depends)
    set(${result} ${target} PARENT_SCOPE) # With Make, two targets that ask for one file would both run its rule.
  else()
    set(${result} ${depends} ${generated} PARENT_SCOPE)
  endif()
endfunction()

# A target's sources, include folders and definitions are final only once all of the project has been read, so they
# are taken as generator expressions. Each part becomes one file that includes its sources.
function(_esgen_prototypes_of_sources result target directory)
  set(protos "")
  set(flags "")
  set(depends "")
  _esgen_compiled_parts(parts ${target})
  foreach(part IN LISTS parts)
    set(sources "$<FILTER:$<TARGET_PROPERTY:${part},SOURCES>,INCLUDE,\\.(cc|cpp|cxx)$>")
    set(list "${directory}/${part}_sources.cc")
    file(GENERATE OUTPUT "${list}"
      CONTENT "$<$<BOOL:${sources}>:#include \"$<JOIN:${sources},\"\n#include \">\"\n>")
    list(APPEND protos "${list}")

    set(folders "$<TARGET_PROPERTY:${part},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${part},COMPILE_DEFINITIONS>")
    list(APPEND flags
      "$<$<BOOL:${folders}>:--include_dir=$<JOIN:${folders},\n--include_dir=>>"
      "$<$<BOOL:${definitions}>:--define=$<JOIN:${definitions},\n--define=>>"
      "--include_dir=$<TARGET_PROPERTY:${part},SOURCE_DIR>" # for sources with relative names
      "--include_dir=$<TARGET_PROPERTY:${part},BINARY_DIR>")

    _esgen_source_dependencies(part_depends ${part})
    list(APPEND depends ${part_depends})
  endforeach()
  set(${result} PROTOS ${protos} ARGUMENTS ${flags} DEPENDS ${depends} PARENT_SCOPE)
endfunction()

# Gives the arguments of _esgen_generate() that name the prototypes. Files that it needs go into `directory`.
function(_esgen_prototypes_of_target result target directory)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "OPP_PROTO_TARGET ${target} is not a target")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(type STREQUAL "INTERFACE_LIBRARY")
    _esgen_prototypes_of_folder(arguments ${target})
  elseif(imported)
    _esgen_refuse_compiled_prototypes(${target} "it is imported, so it has no sources")
  else()
    _esgen_prototypes_of_sources(arguments ${target} "${directory}")
  endif()
  set(${result} "${arguments}" PARENT_SCOPE)
endfunction()
