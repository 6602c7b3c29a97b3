# Runs gen_esb, while configuring or while building. Defines no target when included, and needs no compiler.

cmake_policy(VERSION 3.16...4.0)

# In the cache, because ESGen's functions may be called from any directory.
include("${CMAKE_CURRENT_LIST_DIR}/ESGenPaths.cmake")
set(_ESGEN_ROOT "${_esgen_root}" CACHE INTERNAL "")
set(_ESGEN_GENERATOR "${_esgen_generator_dir}" CACHE INTERNAL "")

# The files below `directory` that match the patterns. A build notices when one comes or goes.
function(_esgen_glob result directory)
  string(REGEX REPLACE "([][*?])" "[\\1]" literal_directory "${directory}")
  list(TRANSFORM ARGN PREPEND "${literal_directory}/" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files FOLLOW_SYMLINKS CONFIGURE_DEPENDS ${patterns})
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# A short checksum of the contents of the files that follow `result`.
function(_esgen_digest result)
  set(digests "")
  foreach(file IN LISTS ARGN)
    file(MD5 "${file}" digest)
    string(APPEND digests ${digest})
  endforeach()
  string(MD5 digest "${digests}")
  string(SUBSTRING ${digest} 0 8 digest)
  set(${result} ${digest} PARENT_SCOPE)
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
  set(hints "")
  if(_ESGEN_GENERATOR MATCHES "^(.*)/lib(64)?/(python3[.0-9]*)/site-packages/gen_esb$")
    set(hints "${CMAKE_MATCH_1}/bin")
  endif()
  find_program(ESGEN_PYTHON NAMES python3 python NAMES_PER_DIR HINTS ${hints} NO_CMAKE_FIND_ROOT_PATH
    DOC "The build machine's Python (3.10 or later, with jinja2), which runs gen_esb")
  set(${result} "${ESGEN_PYTHON}" PARENT_SCOPE)
endfunction()

# The command that runs a step of gen_esb.cmake_steps.
function(_esgen_step result step)
  _esgen_host_python(python)
  set(${result} "${python}" "${_ESGEN_ROOT}/cmake/run_gen_esb.py" "${_ESGEN_GENERATOR}" ${step} PARENT_SCOPE)
endfunction()

function(_esgen_generate_now directory)
  _esgen_step(generate generate)
  execute_process(COMMAND ${generate} "${directory}" RESULT_VARIABLE status ERROR_VARIABLE diagnostics)
  string(STRIP "${diagnostics}" diagnostics)
  if(NOT diagnostics STREQUAL "")
    message(NOTICE "${diagnostics}") # as it is, so that editors can follow file:line:column
  endif()
  if("ESGEN_PYTHON-NOTFOUND" IN_LIST generate)
    message(FATAL_ERROR "ESGen needs Python 3.10 or later with jinja2. Install it, or set ESGEN_PYTHON.")
  elseif(NOT status EQUAL 0)
    get_filename_component(name "${directory}" NAME)
    message(FATAL_ERROR "gen_esb could not generate ${name} (${status})")
  endif()
endfunction()

# Each build first updates `directory`, and configures again if that changed the list of its files.
function(_esgen_watch directory)
  if(NOT TARGET esgen_watch)
    _esgen_step(watch watch)
    set(signal "${CMAKE_BINARY_DIR}/CMakeFiles/esgen_configure")
    if(CMAKE_GENERATOR MATCHES "Ninja") # Ninja updates the inputs of its build file before anything else.
      set(reaction BYPRODUCTS "${signal}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${signal}")
    else() # Make reads a target's rules only when it builds that target.
      set(reaction COMMAND test ! -s "${signal}" || "${CMAKE_COMMAND}" "${CMAKE_BINARY_DIR}")
    endif()
    file(WRITE "${signal}" "")
    add_custom_target(esgen_watch
      COMMAND ${watch} "${signal}" "$<TARGET_PROPERTY:esgen_watch,ESGEN_FOLDERS>"
      ${reaction}
      COMMENT "Checking the prototypes"
      COMMAND_EXPAND_LISTS VERBATIM)
  endif()
  set_property(TARGET esgen_watch APPEND PROPERTY ESGEN_FOLDERS "${directory}")
endfunction()

# The sources that _esgen_generate() writes into `directory`.
function(_esgen_shards result directory)
  get_property(shards GLOBAL PROPERTY "_esgen_shards:${directory}")
  set(${result} "${shards}" PARENT_SCOPE)
endfunction()

# Makes `target` wait until the code in `directory` is up to date.
function(_esgen_wait_for_code target directory)
  get_property(generator GLOBAL PROPERTY "_esgen_generator:${directory}")
  if(generator)
    add_dependencies(${target} ${generator})
  elseif(NOT CMAKE_GENERATOR MATCHES "Ninja")
    add_dependencies(${target} esgen_watch)
  endif()
endfunction()

# _esgen_generate(<directory> MODULE <name> [PROTOS <path>...] [OPP_PATH <folder>] [ARGUMENTS <flag>...]
#                 [BUILD_TIME <new target> [DEPENDS <target or file>...]])
#
# Generates now, and sets ESGEN_OPERATORS and ESGEN_HEADERS. With BUILD_TIME, the new target generates instead, so
# PROTOS may hold files that the build makes. Either way, a build generates again if anything has changed.
function(_esgen_generate directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODULE;OPP_PATH;BUILD_TIME" "PROTOS;ARGUMENTS;DEPENDS")

  list(TRANSFORM arg_PROTOS PREPEND "--protos=")
  if(arg_OPP_PATH)
    set(arg_PROTOS "ASCEND_OPP_PATH=${arg_OPP_PATH}" "ASCEND_CUSTOM_OPP_PATH=$ENV{ASCEND_CUSTOM_OPP_PATH}")
  endif()
  if(_CANN_LAST_HOME) # It loads compiled prototypes, also in a shell that has not sourced set_env.sh.
    list(APPEND arg_PROTOS "ASCEND_HOME_PATH=${_CANN_LAST_HOME}")
  endif()
  string(JOIN "\n" request ${arg_PROTOS} "--module_name=${arg_MODULE}" ${arg_ARGUMENTS})

  if(NOT arg_BUILD_TIME)
    file(WRITE "${directory}.request" "${request}")
    _esgen_generate_now("${directory}")
    _esgen_watch("${directory}")
    include("${directory}.manifest.cmake")
    list(FILTER ESGEN_OUTPUTS INCLUDE REGEX "/shards/[^/]+$")
    set_property(GLOBAL PROPERTY "_esgen_shards:${directory}" "${ESGEN_OUTPUTS}")
    set(ESGEN_OPERATORS "${ESGEN_OPERATORS}" PARENT_SCOPE)
    set(ESGEN_HEADERS "${ESGEN_HEADERS}" PARENT_SCOPE)
    return()
  endif()

  # The names of the operators' files are not known yet. Those of a fixed set of shards are, and of the copied files.
  set(shards 0 1 2 3 4 5 6 7)
  list(TRANSFORM shards PREPEND "${directory}/shards/${arg_MODULE}_")
  list(TRANSFORM shards APPEND .cpp)
  set_property(GLOBAL PROPERTY "_esgen_shards:${directory}" "${shards}")
  _esgen_glob(copies "${_ESGEN_ROOT}/csrc" "common/*.h" "cann/*")
  list(TRANSFORM copies REPLACE "^.*/" "")
  list(TRANSFORM copies PREPEND "${directory}/")
  file(GENERATE OUTPUT "${directory}.request" CONTENT "${request}\n--shards=8")
  file(MAKE_DIRECTORY "${directory}")
  _esgen_step(update update)
  add_custom_target(${arg_BUILD_TIME}
    COMMAND ${update} "${directory}"
    BYPRODUCTS ${shards} ${copies}
    DEPENDS ${arg_DEPENDS}
    COMMENT "Checking the prototypes of es_${arg_MODULE}"
    VERBATIM)
  set_property(GLOBAL PROPERTY "_esgen_generator:${directory}" ${arg_BUILD_TIME})
endfunction()
