# Runs gen_esb, while configuring or while building. Defines no target when included, and needs no compiler.

cmake_policy(VERSION 3.16...4.0)

include("${CMAKE_CURRENT_LIST_DIR}/ESGenPaths.cmake")
set_property(GLOBAL PROPERTY _esgen_root "${_esgen_root}")
set_property(GLOBAL PROPERTY _esgen_generator_dir "${_esgen_generator_dir}")

# The files below `directory` that match the patterns. A build notices when one comes or goes.
function(_esgen_glob result directory)
  string(REGEX REPLACE "([][*?])" "[\\1]" literal_directory "${directory}")
  list(TRANSFORM ARGN PREPEND "${literal_directory}/" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files FOLLOW_SYMLINKS CONFIGURE_DEPENDS ${patterns})
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# The Python that runs on the build machine. In a cross build, FindPython's variables may describe the target's.
function(_esgen_host_python result)
  if(NOT ESGEN_PYTHON AND (SKBUILD OR NOT CMAKE_CROSSCOMPILING))
    foreach(known IN ITEMS "${Python_EXECUTABLE}" "${Python3_EXECUTABLE}")
      if(known)
        set(${result} "${known}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endif()
  get_property(generator_dir GLOBAL PROPERTY _esgen_generator_dir)
  set(hints "")
  if(generator_dir MATCHES "^(.*)/lib(64)?/(python3[.0-9]*)/site-packages/gen_esb$")
    set(hints "${CMAKE_MATCH_1}/bin")
  endif()
  find_program(ESGEN_PYTHON NAMES python3 python NAMES_PER_DIR HINTS ${hints} NO_CMAKE_FIND_ROOT_PATH
    DOC "The build machine's Python (3.10 or later, with jinja2), which runs gen_esb")
  set(${result} "${ESGEN_PYTHON}" PARENT_SCOPE)
endfunction()

function(_esgen_generator_command result)
  get_property(root GLOBAL PROPERTY _esgen_root)
  get_property(generator_dir GLOBAL PROPERTY _esgen_generator_dir)
  _esgen_host_python(python)
  set(${result} "${python}" "${root}/cmake/run_gen_esb.py" "${generator_dir}" PARENT_SCOPE)
endfunction()

function(_esgen_run_generator directory)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE diagnostics)
  string(STRIP "${diagnostics}" diagnostics)
  if(NOT diagnostics STREQUAL "")
    message(NOTICE "${diagnostics}") # as it is, so that editors can follow file:line:column
  endif()
  if("ESGEN_PYTHON-NOTFOUND" IN_LIST ARGN)
    message(FATAL_ERROR "ESGen needs Python 3.10 or later with jinja2. Install it, or set ESGEN_PYTHON.")
  elseif(NOT status EQUAL 0)
    get_filename_component(name "${directory}" NAME)
    message(FATAL_ERROR "gen_esb could not generate ${name} (${status})")
  endif()
endfunction()

# The sources that _esgen_generate() writes into `directory`.
function(_esgen_shards result directory)
  get_property(shards GLOBAL PROPERTY "_esgen_shards:${directory}")
  set(${result} "${shards}" PARENT_SCOPE)
endfunction()

# _esgen_generate(<directory> MODULE <name> [PROTOS <path>...] [OPP_PATH <folder>] [ARGUMENTS <flag>...]
#                 [WATCH <folder>...] [BUILD_TIME <new target> [DEPENDS <target or file>...]])
#
# Generates now, sets the ESGEN_* lists of gen_esb's manifest, and configures again when an input changes. With
# BUILD_TIME, the new target generates instead, so PROTOS may hold files that the build makes.
# Folders in PROTOS and WATCH are watched for new and deleted files.
function(_esgen_generate directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODULE;OPP_PATH;BUILD_TIME" "PROTOS;ARGUMENTS;WATCH;DEPENDS")
  get_property(root GLOBAL PROPERTY _esgen_root)
  get_property(generator_dir GLOBAL PROPERTY _esgen_generator_dir)
  set(manifest "${directory}.manifest.cmake")

  # The set is fixed, so that it is known before the generator has run.
  set(shards 0 1 2 3 4 5 6 7)
  list(LENGTH shards shard_count)
  list(TRANSFORM shards PREPEND "${directory}/shards/${arg_MODULE}_")
  list(TRANSFORM shards APPEND .cpp)
  set_property(GLOBAL PROPERTY "_esgen_shards:${directory}" "${shards}")

  _esgen_generator_command(command)
  if(arg_OPP_PATH)
    list(PREPEND command "${CMAKE_COMMAND}" -E env "ASCEND_OPP_PATH=${arg_OPP_PATH}")
  endif()
  list(TRANSFORM arg_PROTOS PREPEND "--protos=" OUTPUT_VARIABLE proto_flags)
  list(APPEND command ${proto_flags} "--output_dir=${directory}" "--module_name=${arg_MODULE}"
    "--shards=${shard_count}" "--cmake_manifest=${manifest}" ${arg_ARGUMENTS})

  _esgen_glob(inputs "${generator_dir}" "*.py" "*.j2")
  _esgen_glob(copied_sources "${root}/csrc" "common/*.h" "cann/*.cpp")
  list(APPEND inputs ${copied_sources})
  set(candidates "")
  foreach(path IN LISTS arg_PROTOS arg_WATCH)
    if(IS_DIRECTORY "${path}")
      _esgen_glob(found "${path}" "*.h" "*.hh" "*.hpp" "*.cc" "*.cpp" "*.cxx" "*.json")
      list(APPEND candidates ${found})
    endif()
  endforeach()

  if(NOT arg_BUILD_TIME)
    _esgen_run_generator("${directory}" ${command})
    include("${manifest}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs} ${ESGEN_INPUTS})
    foreach(list OPERATORS OUTPUTS HEADERS PLUGIN_FILES PACKAGE_FILES)
      set(ESGEN_${list} "${ESGEN_${list}}" PARENT_SCOPE)
    endforeach()
    return()
  endif()

  # A build tool follows only the outputs that it was told of, and the names of operators' files are not known yet.
  # A shard's text follows its operators, and ESGenRegenerate.cmake touches esgen_c.h for the users of the headers.
  list(TRANSFORM copied_sources REPLACE "^.*/" "" OUTPUT_VARIABLE outputs)
  list(TRANSFORM outputs PREPEND "${directory}/")
  list(APPEND outputs ${shards})
  list(APPEND inputs ${candidates})
  set(request "")
  foreach(name directory manifest command inputs outputs)
    string(APPEND request "set(${name} [==[${${name}}]==])\n")
  endforeach()
  file(GENERATE OUTPUT "${directory}.request.cmake" CONTENT "${request}")
  file(MAKE_DIRECTORY "${directory}")
  add_custom_target(${arg_BUILD_TIME}
    COMMAND "${CMAKE_COMMAND}" "-DREQUEST=${directory}.request.cmake" -P "${root}/cmake/ESGenRegenerate.cmake"
    BYPRODUCTS ${outputs}
    DEPENDS ${arg_DEPENDS}
    COMMENT "Checking the prototypes of es_${arg_MODULE}"
    VERBATIM)
endfunction()
