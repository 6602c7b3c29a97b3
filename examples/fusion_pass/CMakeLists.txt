cmake_minimum_required(VERSION 3.16...4.0)
project(fusion_pass LANGUAGES CXX)

find_package(ESGen REQUIRED)

add_library(fuse_bias SHARED fuse_bias.cpp)
target_link_libraries(fuse_bias PUBLIC ESGen::passes ESGen::ops)

add_executable(fuse_bias_test fuse_bias_test.cpp)
target_link_libraries(fuse_bias_test PRIVATE fuse_bias)

enable_testing()
add_test(NAME fuse_bias COMMAND fuse_bias_test)
