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
