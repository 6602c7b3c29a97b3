# Sets _esgen_root, which holds cmake/, csrc/ and ops/, and _esgen_generator_dir, the gen_esb package.

get_filename_component(_esgen_root "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
if(EXISTS "${_esgen_root}/generator/gen_esb")
  set(_esgen_generator_dir "${_esgen_root}/generator/gen_esb")
else()
  get_filename_component(_esgen_generator_dir "${_esgen_root}" DIRECTORY) # a wheel: gen_esb/share/cmake
endif()
