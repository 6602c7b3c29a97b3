# Puts the CMake package, the sources that it compiles and their prebuilt libraries into the wheel.

if(SKBUILD_STATE STREQUAL "editable")
  set(package_dir "${PROJECT_SOURCE_DIR}/cmake")
else()
  install(DIRECTORY cmake csrc ops DESTINATION gen_esb/share PATTERN __pycache__ EXCLUDE)
  _esgen_install_prebuilt(gen_esb/share/ready)
  set(package_dir "\${CMAKE_CURRENT_LIST_DIR}/../../gen_esb/share/cmake")
endif()

# scikit-build-core has find_package search site-packages, even in pip's isolated builds, and find_package enters
# only folders that are named after the package.
foreach(name ESGenConfig.cmake ESGenConfigVersion.cmake)
  file(WRITE "${PROJECT_BINARY_DIR}/forward/${name}" "include(\"${package_dir}/${name}\")\n")
  install(FILES "${PROJECT_BINARY_DIR}/forward/${name}" DESTINATION esgen/cmake)
  install(FILES python/forward.cmake DESTINATION "${SKBUILD_DATA_DIR}/share/esgen" RENAME ${name})
endforeach()

# Type checkers cannot see that `ge` is made at run time. These stubs point them to the modules that stand in for it.
set(stubs "${PROJECT_BINARY_DIR}/ge-stubs")
file(GLOB_RECURSE ge_files RELATIVE "${PROJECT_SOURCE_DIR}/python/esgen/ge" python/esgen/ge/*.py)
list(FILTER ge_files EXCLUDE REGEX "(^|/)_[a-z]|importer")
foreach(file IN LISTS ge_files)
  string(REGEX REPLACE "(/__init__)?\\.py$" "" module "esgen/ge/${file}")
  string(REGEX REPLACE "^esgen/ge/passes.*" "esgen/passes" module "${module}")
  string(REPLACE "/" "." module "${module}")
  file(WRITE "${stubs}/${file}i" "from ${module} import *\n")
endforeach()
foreach(plugin all cv math nn transformer)
  file(WRITE "${stubs}/es/${plugin}.pyi" "from esgen.ops import *\n")
endforeach()
install(DIRECTORY "${stubs}" DESTINATION .)
