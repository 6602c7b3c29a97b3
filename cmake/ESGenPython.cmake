# Python extensions, and the checks that keep a half-configured cross build from yielding a wrong wheel.

function(_esgen_ask_python result expression)
  _esgen_host_python(python)
  execute_process(COMMAND "${python}" -c "import sysconfig; print(${expression})"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

function(_esgen_ask_compiler result)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    list(APPEND flags "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${flags} ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

# CMAKE_SYSTEM_PROCESSOR stays the host's when only CXX or --target was changed.
function(_esgen_target_processor result)
  _esgen_ask_compiler(triplet -dumpmachine)
  if(triplet MATCHES "^(x86_64|aarch64)-.*linux")
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
  else()
    set(${result} "${CMAKE_SYSTEM_PROCESSOR}" PARENT_SCOPE)
  endif()
endfunction()

function(_esgen_stop_cross_build cause)
  message(FATAL_ERROR "Half-configured cross build: ${cause} `esgen cross wheel` sets all that is needed.")
endfunction()

function(_esgen_check_wheel_platform processor)
  set(platform "linux-${CMAKE_HOST_SYSTEM_PROCESSOR}")
  foreach(variable _PYTHON_HOST_PLATFORM SKBUILD_WHEEL_TAGS)
    if(NOT "$ENV{${variable}}" STREQUAL "")
      set(platform "$ENV{${variable}}")
    endif()
  endforeach()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT platform MATCHES "${processor}$")
    _esgen_stop_cross_build("the code is for ${processor}, but the wheel would be tagged ${platform}.\
 Set _PYTHON_HOST_PLATFORM=linux-${processor}, or use a compiler for the tag.")
  endif()
endfunction()

# Gives the folder of the target's Python.h. FindPython would take longer than building the package does.
function(_esgen_python_include_dir result)
  _esgen_target_processor(processor)
  if(SKBUILD)
    _esgen_check_wheel_platform(${processor})
  endif()

  if(Python_INCLUDE_DIR)
    set(folder "${Python_INCLUDE_DIR}")
  else()
    _esgen_ask_python(folder "sysconfig.get_path('include')")
  endif()
  if(NOT EXISTS "${folder}/Python.h")
    message(FATAL_ERROR "There is no Python.h in ${folder}. Install Python's development files (python3-dev or "
      "python3-devel), or set Python_INCLUDE_DIR.")
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
  if(processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    return()
  endif()

  # Debian's pyconfig.h only includes <triplet>/python3.x/pyconfig.h, from the folder above.
  get_filename_component(versioned_name "${folder}" NAME)
  set(config "${folder}/../${processor}-linux-gnu/${versioned_name}/pyconfig.h")
  if(NOT EXISTS "${config}")
    set(config "${folder}/pyconfig.h")
  endif()
  file(STRINGS "${config}" word_size REGEX "^#define SIZEOF_VOID_P ")
  file(STRINGS "${config}" for_x86_64 REGEX "^#define HAVE_GCC_ASM_FOR_X64 ")
  if(NOT word_size OR (for_x86_64 AND NOT processor STREQUAL "x86_64") OR (NOT for_x86_64 AND processor STREQUAL "x86_64"))
    _esgen_stop_cross_build("the code is for ${processor}, but the Python headers in ${folder} are not.\
 Set Python_INCLUDE_DIR to the target's.")
  endif()
endfunction()

# For extensions that are tied to one Python version: headers, suffix and wheel tag must name the same one.
function(_esgen_check_extension_suffix)
  _esgen_python_include_dir(folder)
  _esgen_target_processor(processor)
  file(STRINGS "${folder}/patchlevel.h" minor REGEX "^#define PY_MINOR_VERSION")
  string(REGEX MATCH "[0-9]+" minor "${minor}")
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT SKBUILD_SOABI MATCHES "^cpython-3${minor}[a-z]*-${processor}-")
    _esgen_stop_cross_build("the code is for Python 3.${minor} on ${processor}, but the extension suffix would be\
 .${SKBUILD_SOABI}.so. Set SETUPTOOLS_EXT_SUFFIX=.cpython-3${minor}-${processor}-linux-gnu.so.")
  endif()
  set(tag "$ENV{SKBUILD_WHEEL_TAGS}")
  if(NOT tag)
    _esgen_ask_python(tag "'cp' + sysconfig.get_config_var('py_version_nodot')")
  endif()
  if(NOT tag MATCHES "^cp3${minor}(-|$)")
    _esgen_stop_cross_build("the code is for Python 3.${minor}, but the wheel would be tagged ${tag}.\
 Set SKBUILD_WHEEL_TAGS=cp3${minor}-cp3${minor}-linux_${processor}.")
  endif()
endfunction()

function(_esgen_make_extension target module suffix)
  _esgen_set_build_options(${target})
  _esgen_python_include_dir(folder)
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
  if(CMAKE_CROSSCOMPILING)
    target_compile_options(${target} PRIVATE "-idirafter${folder}/..") # for Debian's pyconfig.h
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${module} SUFFIX "${suffix}" DEBUG_POSTFIX "")
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE "SHELL:-Xlinker \"--version-script=${_ESGEN_ROOT}/cmake/extension.map\"")
    # Descriptors need nothing of libc, but auditwheel refuses an extension that names none.
    target_link_options(${target} PRIVATE "LINKER:--push-state,--no-as-needed,-lc,--pop-state")
  endif()
endfunction()

# The package holds only descriptors, so it links nothing and one build serves every Python from 3.10 on.
function(_esgen_add_python_package target directory package destination)
  string(REPLACE "." "/" package_path "${package}")
  set(package_dir "${CMAKE_CURRENT_BINARY_DIR}/python/${package_path}")

  _esgen_shards(shards "${directory}")
  add_library(${target} MODULE "${_ESGEN_ROOT}/csrc/python/ops/module.cpp" "${directory}/python/table.cpp" ${shards})
  _esgen_wait_for_code(${target} "${directory}")
  _esgen_make_extension(${target} _ops .abi3.so)
  target_compile_definitions(${target} PRIVATE ESGEN_DESCRIPTORS_ONLY Py_LIMITED_API=0x030A0000)
  target_include_directories(${target} PRIVATE "${directory}" "${_ESGEN_ROOT}/csrc/python/ops" "${_ESGEN_ROOT}/csrc/portable/include")
  # The empty expression keeps multi-config generators from adding a subfolder.
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package_dir}$<0:>")

  set(names __init__.py __init__.pyi _ops.pyi _docs.json py.typed)
  list(TRANSFORM names PREPEND "${directory}/python/" OUTPUT_VARIABLE originals)
  list(TRANSFORM names PREPEND "${package_dir}/" OUTPUT_VARIABLE files)
  file(MAKE_DIRECTORY "${package_dir}")
  add_custom_command(OUTPUT ${files} DEPENDS ${originals}
    COMMAND "${CMAKE_COMMAND}" -E copy ${originals} "${package_dir}"
    COMMENT "Copying the Python files of ${package}"
    VERBATIM)
  target_sources(${target} PRIVATE ${files})

  if(SKBUILD AND destination STREQUAL "")
    set(destination .)
  endif()
  if(NOT destination STREQUAL "")
    install(TARGETS ${target} LIBRARY DESTINATION "${destination}/${package_path}")
    install(FILES ${files} DESTINATION "${destination}/${package_path}")
  endif()
endfunction()
