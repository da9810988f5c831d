# The C library alone, for any CMake project. docs/reference/build-options.md has the options.
cmake_minimum_required(VERSION 3.20)
file(STRINGS include/pqlab/version.h version REGEX "define PQLAB_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(pqlab VERSION ${version} LANGUAGES C)

include(cmake/description.cmake)
include(cmake/probe.cmake)

# An option with these values. The first is its default.
function(pqlab_option name help)
  set(${name} ${ARGV2} CACHE STRING "${help}")
  set_property(CACHE ${name} PROPERTY STRINGS ${ARGN})
  if(NOT ${name} IN_LIST ARGN)
    list(POP_BACK ARGN last)
    list(JOIN ARGN ", " others)
    message(FATAL_ERROR "${name} is '${${name}}'; it must be ${others} or ${last}.")
  endif()
endfunction()

pqlab_get(backends backends)
pqlab_get(profiles profiles)
pqlab_option(PQLAB_BACKEND "Kernels; AUTO follows the compiler's flags" AUTO ${backends})
pqlab_option(PQLAB_PROFILE "What to save: speed for cycles, stack for memory, size for flash" ${profiles})
set(PQLAB_MASKED AUTO CACHE STRING "Masked code: ON, OFF, or AUTO for wherever it protects")
option(PQLAB_LAB "Lab features, such as stage markers. Not for products." OFF)
string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} top_level)
option(PQLAB_INSTALL "Install the library, its headers and its package file" ${top_level})

option(PQLAB_ALL_SETS "Build each parameter set that is not switched off" ON)
pqlab_sets(sets)
set(chosen_sets "")
foreach(name IN LISTS sets)
  pqlab_symbol(symbol ${name})
  set(PQLAB_${symbol} AUTO CACHE STRING "Build ${name}: ON, OFF, or AUTO as PQLAB_ALL_SETS says")
  if(PQLAB_${symbol} AND (PQLAB_ALL_SETS OR NOT PQLAB_${symbol} STREQUAL "AUTO"))
    list(APPEND chosen_sets ${name})
  endif()
endforeach()
pqlab_leave_out(left_out unwanted ${chosen_sets})

# First on the command line, so that any level of the user's wins. Debug asks for none.
pqlab_get(optimisation optimisation)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT multi_config AND NOT build_type STREQUAL "DEBUG")
  string(PREPEND CMAKE_C_FLAGS "${optimisation} ")
endif()

add_library(pqlab STATIC)
add_library(pqlab::pqlab ALIAS pqlab)
pqlab_get(standard standard)
pqlab_get(headers headers)
pqlab_get(flags flags)
pqlab_get(defines profiles ${PQLAB_PROFILE} defines)
set_target_properties(pqlab PROPERTIES C_STANDARD ${standard} C_STANDARD_REQUIRED ON)
target_include_directories(pqlab PUBLIC $<BUILD_INTERFACE:${pqlab_root}/${headers}> PRIVATE .)
target_compile_options(pqlab PRIVATE ${flags})
list(APPEND defines ${left_out})
if(PQLAB_LAB)
  list(APPEND defines PQLAB_LAB)
endif()
target_compile_definitions(pqlab PUBLIC ${defines})

set(choice ${CMAKE_CURRENT_BINARY_DIR}/choice$<CONFIG>)
pqlab_choose_for(pqlab ${choice} ${defines})
# For pqlab/build.h, and for a program that includes headers of kernels/ or masked/.
target_compile_definitions(pqlab INTERFACE $<BUILD_INTERFACE:PQLAB_CHOICE="${choice}/choice.h">)

function(pqlab_add source)
  target_sources(pqlab PRIVATE ${source})
  set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -include ${choice}/choice.h ${ARGN})
endfunction()

# The choice comes after the list of files is fixed, so a file that depends on it is compiled
# through a C file that includes it or is empty. For assembly, NAME.flags then changes the language:
# it gets the very flags that the C gets.
function(pqlab_add_if condition source)
  set(stub ${CMAKE_CURRENT_BINARY_DIR}/if/${source}.c)
  file(CONFIGURE OUTPUT ${stub} @ONLY CONTENT [[
#if @condition@
#include "@source@"
#elif !defined(__ASSEMBLER__)
typedef int pqlab_left_out;
#endif
]])
  pqlab_add(${stub} ${ARGN})
endfunction()

pqlab_common_sources(sources)
list(FILTER sources EXCLUDE REGEX "${unwanted}")
pqlab_get(phases_call masking phases_call)
pqlab_get(deciding deciding)
pqlab_get(masking_flags masking flags)
foreach(source IN LISTS sources)
  if(source IN_LIST deciding)
    # Unoptimised code passes a status through the stack, where one skipped store can fake it.
    # A hosted build would call a memcpy that no fault campaign covers.
    pqlab_add(${source} ${optimisation} ${masking_flags})
  elseif(source IN_LIST phases_call)
    pqlab_add(${source} @${choice}/phases.flags)
  else()
    pqlab_add(${source})
  endif()
endforeach()

foreach(backend IN LISTS backends)
  pqlab_get(folder backends ${backend} folder)
  pqlab_get(define backends ${backend} define)
  # Unoptimised intrinsics are slow, and spill secrets further down than the stack is wiped.
  pqlab_get(always_optimised backends ${backend} always_optimised)
  pqlab_glob(sources ${folder})
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.S$")
      pqlab_add_if("defined(${define})" ${source} @${choice}/${backend}.flags)
    elseif(always_optimised)
      pqlab_add_if("defined(${define})" ${source} ${optimisation})
    else()
      pqlab_add_if("defined(${define})" ${source})
    endif()
  endforeach()
endforeach()

if(PQLAB_MASKED)
  pqlab_get(folders masked_folders)
  pqlab_get(backend masking backend)
  pqlab_get(define backends ${backend} define)
  pqlab_glob(sources ${folders})
  list(FILTER sources EXCLUDE REGEX "${unwanted}")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.S$")
      pqlab_add_if("defined(PQLAB_CHOSE_MASKED) && defined(${define})" ${source}
        @${choice}/${backend}.flags)
    else()
      # As the leakage campaigns cover it, whatever the rest has. In a hosted build the compiler
      # would hand loops over shares to the C library's memcpy.
      pqlab_add_if("defined(PQLAB_CHOSE_MASKED)" ${source} ${optimisation} ${masking_flags})
    endif()
  endforeach()
endif()

if(PQLAB_INSTALL)
  include(cmake/install.cmake)
endif()
