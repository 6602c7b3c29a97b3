# Cross-compiles for 64-bit Arm Linux. Set CMAKE_C_COMPILER and CMAKE_CXX_COMPILER to use other compilers than Debian's.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
endif()
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
endif()
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu) # for Clang
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)

list(APPEND CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# ESGen comes with its sources, so the host's copy serves any target; but find_package now looks only below the roots.
if(NOT ESGen_DIR)
  set(ESGen_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "The folder of ESGenConfig.cmake" FORCE)
endif()

find_program(ESGEN_QEMU NAMES qemu-aarch64 qemu-aarch64-static DOC "Runs the target's programs for ctest")
if(ESGEN_QEMU AND NOT DEFINED CMAKE_CROSSCOMPILING_EMULATOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${ESGEN_QEMU};-L;/usr/aarch64-linux-gnu")
endif()
