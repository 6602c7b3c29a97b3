# The build-time half of _esgen_generate(): cmake -DREQUEST=<file> -P ESGenRegenerate.cmake
# It runs at every build and checks its own inputs, since only the generator knows which files it reads.

cmake_minimum_required(VERSION 3.16...4.0)
include("${CMAKE_CURRENT_LIST_DIR}/ESGenGenerate.cmake")
include("${REQUEST}")

# IS_NEWER_THAN is also true when either file is missing.
function(any_newer result reference)
  set(${result} FALSE PARENT_SCOPE)
  foreach(file IN LISTS ARGN)
    if("${file}" IS_NEWER_THAN "${reference}")
      set(${result} TRUE PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

set(stamp "${directory}.stamp")
include("${manifest}" OPTIONAL)
any_newer(stale "${stamp}" "${REQUEST}" ${inputs} ${ESGEN_INPUTS})
foreach(output IN LISTS outputs)
  if(NOT EXISTS "${output}")
    set(stale TRUE)
  endif()
endforeach()
if(NOT stale)
  return()
endif()

# The stamp takes the time of the start, so that an edit made meanwhile counts. That of the last run which went
# through stays until this one has, so that what an interrupted run wrote is passed on too.
file(TOUCH "${stamp}.started")
_esgen_run_generator("${directory}" ${command})
include("${manifest}")
list(REMOVE_ITEM ESGEN_OUTPUTS "${directory}/esgen_c.h") # The last run touched it.
any_newer(changed "${directory}.finished" ${ESGEN_OUTPUTS})
if(changed)
  file(TOUCH "${directory}/esgen_c.h")
endif()
file(TOUCH "${directory}.finished")
file(RENAME "${stamp}.started" "${stamp}")
