# The C library alone, for any CMake project. docs/library.md describes the options.
cmake_minimum_required(VERSION 3.20)
project(pqlab VERSION 0.1.0 LANGUAGES C)

include(CheckCSourceCompiles)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
check_c_source_compiles([[
#if !defined(__ARM_ARCH_7EM__) || !defined(__ARM_FP)
#error
#endif
int pqlab_probe;
]] PQLAB_TARGET_IS_CORTEX_M4F)

if(PQLAB_TARGET_IS_CORTEX_M4F)
  set(default_backend cortex-m4)
else()
  set(default_backend portable)
endif()
set(PQLAB_BACKEND ${default_backend} CACHE STRING "Kernels: portable or cortex-m4")
set_property(CACHE PQLAB_BACKEND PROPERTY STRINGS portable cortex-m4)
if(NOT PQLAB_BACKEND MATCHES "^(portable|cortex-m4)$")
  message(FATAL_ERROR "PQLAB_BACKEND is '${PQLAB_BACKEND}'; it must be portable or cortex-m4.")
endif()

set(PQLAB_PROFILE speed CACHE STRING "What to save: speed for cycles, stack for memory")
set_property(CACHE PQLAB_PROFILE PROPERTY STRINGS speed stack)
if(NOT PQLAB_PROFILE MATCHES "^(speed|stack)$")
  message(FATAL_ERROR "PQLAB_PROFILE is '${PQLAB_PROFILE}'; it must be speed or stack.")
endif()

option(PQLAB_LAB "Lab features, such as stage markers. Not for products." OFF)

set(PQLAB_MASKED AUTO CACHE STRING "Masked code: ON, OFF, or AUTO for wherever it is allowed")
if(PQLAB_BACKEND STREQUAL "cortex-m4" OR PQLAB_LAB)
  set(masking_allowed TRUE)
else()
  set(masking_allowed FALSE)
endif()

set(folders kernels schemes)
if(PQLAB_MASKED AND masking_allowed)
  list(APPEND folders masked)
elseif(PQLAB_MASKED AND NOT PQLAB_MASKED STREQUAL "AUTO")
  message(FATAL_ERROR
    "PQLAB_MASKED needs the cortex-m4 back end: a C compiler lets shares meet, so portable masked "
    "code leaks. It exists for tests alone, under PQLAB_LAB.")
endif()

set(suffixes c)
if(PQLAB_BACKEND STREQUAL "cortex-m4")
  if(NOT PQLAB_TARGET_IS_CORTEX_M4F)
    message(FATAL_ERROR
      "The cortex-m4 back end needs a compiler for a Cortex-M4 with its FPU: put "
      "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard (or softfp) in CMAKE_C_FLAGS.")
  endif()
  # The assembler gets the C flags, unless the toolchain file gives it its own.
  enable_language(ASM)
  if(NOT CMAKE_ASM_FLAGS)
    set(CMAKE_ASM_FLAGS "${CMAKE_C_FLAGS}")
  endif()
  list(APPEND suffixes S)
endif()

add_library(pqlab STATIC)
add_library(pqlab::pqlab ALIAS pqlab)
foreach(folder IN LISTS folders)
  foreach(suffix IN LISTS suffixes)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.${suffix}")
    target_sources(pqlab PRIVATE ${sources})
  endforeach()
endforeach()

set_target_properties(pqlab PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
target_include_directories(pqlab PUBLIC include PRIVATE .)
target_compile_options(pqlab PRIVATE "$<$<COMPILE_LANGUAGE:C>:-ffunction-sections;-fdata-sections>")
if(PQLAB_BACKEND STREQUAL "cortex-m4")
  target_compile_definitions(pqlab PUBLIC PQLAB_BACKEND_CORTEX_M4)
endif()
if(PQLAB_PROFILE STREQUAL "stack")
  target_compile_definitions(pqlab PUBLIC PQLAB_PROFILE_STACK)
endif()
if(PQLAB_LAB)
  target_compile_definitions(pqlab PUBLIC PQLAB_LAB)
endif()
