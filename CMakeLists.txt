# This file serves add_subdirectory, FetchContent and `cmake --install`, which compile nothing by default,
# and `pip install`, which builds the Python extensions and the prebuilt libraries.
cmake_minimum_required(VERSION 3.16...4.0)

include(cmake/ESGenConfigVersion.cmake)
project(ESGen VERSION ${PACKAGE_VERSION} LANGUAGES CXX)

set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
endif()
option(ESGEN_INSTALL "Install ESGen's CMake package, sources and generator" ${top_level})

if(SKBUILD AND top_level)
  set(ESGEN_BACKEND portable) # Python graphs are always portable; only esgen._cann links CANN.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}") # -O3 makes installing slower.
  include(cmake/ESGenConfig.cmake)
  add_subdirectory(csrc/python)
  include(python/install.cmake)
  return()
endif()

include(cmake/ESGenConfig.cmake)
if(ESGEN_INSTALL)
  include(GNUInstallDirs)
  install(DIRECTORY cmake csrc generator ops DESTINATION "${CMAKE_INSTALL_DATADIR}/esgen" PATTERN __pycache__ EXCLUDE)
endif()
