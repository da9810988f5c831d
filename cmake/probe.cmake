# Finds out, while building, what a target's sources are compiled for.
#
# Flags reach a target in many ways, some of them after its CMakeLists.txt has been read. So a small
# file is compiled to assembly with the target's own options, and choose.cmake reads the result.

# Writes the probe's source: one marker for each condition that holds.
function(pqlab_write_probe path)
  set(text "const char *const pqlab_probe[] = {\n")
  pqlab_get(backends backends)
  foreach(backend IN LISTS backends)
    pqlab_get(condition backends ${backend} condition)
    string(APPEND text "#if ${condition}\n\"pqlab-fits-${backend}\",\n#endif\n")
  endforeach()
  string(APPEND text [[
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
"pqlab-host",
#endif
#ifdef __OPTIMIZE__
"pqlab-optimised",
#endif
};
]])
  file(CONFIGURE OUTPUT ${path} CONTENT "${text}" @ONLY)
endfunction()

# Has choose.cmake write its files to `folder` before `target` is compiled. The further
# arguments are the macros that the options have settled already.
function(pqlab_choose_for target folder)
  list(JOIN ARGN "," settled)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/probe.c)
  pqlab_write_probe(${source})
  add_library(${target}_probe OBJECT ${source})
  foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${target}_probe PROPERTY ${property}
      "$<TARGET_PROPERTY:${target},${property}>")
  endforeach()
  # No macro tells a Cortex-M4 from a Cortex-M7, so the assembly must record -mcpu.
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(record -g0 -fverbose-asm)
  else()
    set(record -g -grecord-command-line)
  endif()
  set_source_files_properties(${source} PROPERTIES
    COMPILE_FLAGS "$<TARGET_PROPERTY:${target},COMPILE_FLAGS>"
    COMPILE_OPTIONS "-S;-w;-fno-lto;${record}")

  set(scripts ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_custom_command(OUTPUT ${folder}/choice.h
    COMMAND ${CMAKE_COMMAND}
      -DPROBE=$<TARGET_OBJECTS:${target}_probe> -DFOLDER=${folder} -DCOMPILER=${CMAKE_C_COMPILER_ID}
      -DBACKEND=${PQLAB_BACKEND} -DMASKED=${PQLAB_MASKED} -DLAB=${PQLAB_LAB}
      -DPROFILE=${PQLAB_PROFILE} -DSETTLED=${settled} -P ${scripts}/choose.cmake
    DEPENDS ${target}_probe $<TARGET_OBJECTS:${target}_probe>
      ${scripts}/choose.cmake ${scripts}/description.cmake ${pqlab_root}/pqlab.json
    COMMENT "Choosing pqlab's back end"
    VERBATIM)
  add_custom_target(${target}_choice DEPENDS ${folder}/choice.h)
  add_dependencies(${target} ${target}_choice)
  target_sources(${target} PRIVATE ${folder}/choice.h)
endfunction()
