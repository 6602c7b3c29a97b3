# find_package(ESGen): esgen_add_library(), ESGen::runtime, ESGen::ops and ESGen::passes. See docs/reference/cmake.md.

if(CMAKE_VERSION VERSION_LESS 3.16)
  set(ESGen_FOUND FALSE)
  set(ESGen_NOT_FOUND_MESSAGE "ESGen needs CMake 3.16 or later")
  return()
endif()
cmake_policy(VERSION 3.16...4.0)

if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX) # Generated libraries are C++ inside, also for a C project.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 7.3)
  message(FATAL_ERROR "ESGen needs C++17, which GCC has from 7.3 on, but ${CMAKE_CXX_COMPILER} is GCC "
    "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler, and configure a new build folder.")
endif()

if(NOT TARGET ESGen::runtime)
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenGenerate.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenCann.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenPython.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenPybind11.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenLibrary.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenShapeFunctions.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenPrebuilt.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenTargets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ESGenPasses.cmake")
  _esgen_add_runtime()
  _esgen_add_pybind11()
  _esgen_add_builtin_operators()
  _esgen_add_passes()
  _esgen_offer_prebuilt()
endif()

_esgen_choose_backend(ESGen_BACKEND)
