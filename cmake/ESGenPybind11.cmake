# ESGen::pybind11: <esgen/pybind11.h>, for a target that pybind11_add_module() has made.

function(_esgen_add_pybind11)
  include("${_ESGEN_ROOT}/cmake/ESGenConfigVersion.cmake")

  # An extension shares the runtime's objects with esgen._core, so any change to their classes is a new release.
  _esgen_glob(headers "${_ESGEN_ROOT}/csrc" "common/*.h" "python/include/*.h"
    "portable/core/*.h" "portable/infer/*.h" "portable/api/*.h" "portable/include/*.h")
  _esgen_digest(digest ${headers})

  _esgen_publish(ESGen::pybind11 ESGen::runtime)
  set_target_properties(ESGen::pybind11 PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_ESGEN_ROOT}/csrc/python/include"
    INTERFACE_COMPILE_DEFINITIONS "ESGEN_RELEASE=\"${PACKAGE_VERSION}+${digest}\"")
  if(CMAKE_CROSSCOMPILING AND Python_INCLUDE_DIR) # for Debian's pyconfig.h
    set_target_properties(ESGen::pybind11 PROPERTIES INTERFACE_COMPILE_OPTIONS "-idirafter${Python_INCLUDE_DIR}/..")
  endif()
endfunction()
