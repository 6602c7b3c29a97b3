cmake_minimum_required(VERSION 3.18...4.0)
project(mixed LANGUAGES CXX)

set(ESGEN_BACKEND portable) # Python's graphs are portable, also where CANN is installed.
find_package(ESGen 0.2 REQUIRED)
esgen_add_library(es_gated PROTOS protos PYTHON PYTHON_PACKAGE gated)

set(PYBIND11_FINDPYTHON ON)
set(PYBIND11_USE_CROSSCOMPILING ON)
find_package(pybind11 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

pybind11_add_module(layers src/layers.cpp)
target_link_libraries(layers PRIVATE es_gated ESGen::ops ESGen::pybind11)
install(TARGETS layers LIBRARY DESTINATION gated)
