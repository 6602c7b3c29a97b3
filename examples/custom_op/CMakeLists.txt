cmake_minimum_required(VERSION 3.16...4.0)
project(custom_op LANGUAGES C CXX)

find_package(ESGen 0.2 REQUIRED)
esgen_add_library(es_custom PROTOS protos PYTHON)

add_executable(from_c main.c)
target_link_libraries(from_c PRIVATE es_custom ESGen::ops)

add_executable(from_cpp main.cpp)
target_link_libraries(from_cpp PRIVATE es_custom ESGen::ops)
