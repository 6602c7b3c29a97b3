# SHAPE_FUNCTIONS of esgen_add_library(). See docs/reference/shape-functions.md.

# Compiles the shape functions in `sources` for the operators that were generated into `directory`, and links them into
# the library `name` and its Python package. A script runs the compiler, since one bad file must not fail the build.
function(_esgen_add_shape_functions name directory sources operators)
  _esgen_choose_backend(backend)
  set(targets "")
  if(backend STREQUAL "portable") # Otherwise GE uses the installed operator package.
    list(APPEND targets ${name})
  endif()
  if(TARGET ${name}_python) # Python's graphs are always portable.
    list(APPEND targets ${name}_python)
  endif()
  if(NOT targets)
    return()
  elseif(NOT CMAKE_NM OR NOT CMAKE_OBJCOPY)
    message(FATAL_ERROR "esgen_add_library(${name}): SHAPE_FUNCTIONS needs nm and objcopy. Install binutils.")
  endif()

  separate_arguments(compiler NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  list(PREPEND compiler "${CMAKE_CXX_COMPILER}")
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    list(APPEND compiler "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND compiler "--sysroot=${CMAKE_SYSROOT}")
  endif()
  list(TRANSFORM compiler PREPEND --compiler=)
  list(TRANSFORM sources PREPEND --source=)
  list(TRANSFORM operators PREPEND --operator=)
  string(MAKE_C_IDENTIFIER "esgen_shape_functions_${name}" symbol)
  string(JOIN "\n" request ${compiler} ${sources} ${operators} "--compiler_id=${CMAKE_CXX_COMPILER_ID}"
    "--nm=${CMAKE_NM}" "--objcopy=${CMAKE_OBJCOPY}" "--symbol=${symbol}")
  file(WRITE "${directory}.shape_functions/request" "${request}")

  set(object "${directory}.shape_functions/result.o")
  _esgen_step(compile shape_functions)
  add_custom_target(${name}_shape_functions
    COMMAND ${compile} "${directory}"
    BYPRODUCTS "${object}"
    COMMENT "Checking the shape functions of ${name}"
    VERBATIM)
  _esgen_wait_for_code(${name}_shape_functions "${directory}")
  set_source_files_properties("${object}" PROPERTIES EXTERNAL_OBJECT ON GENERATED ON)
  foreach(target IN LISTS targets)
    add_dependencies(${target} ${name}_shape_functions)
    target_sources(${target} PRIVATE "${object}")
    target_compile_definitions(${target} PRIVATE "ESGEN_SHAPE_FUNCTIONS=${symbol}")
  endforeach()
endfunction()
