# The C library alone, for any CMake project. docs/library.md describes the options.
cmake_minimum_required(VERSION 3.20)
project(pqlab VERSION 0.1.0 LANGUAGES C)

include(CheckCSourceCompiles)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
function(pqlab_probe result condition)
  check_c_source_compiles("#if !(${condition})\n#error\n#endif\nint pqlab_probe;\n" ${result})
endfunction()
pqlab_probe(PQLAB_TARGET_IS_CORTEX_M4F "defined(__ARM_ARCH_7EM__) && defined(__ARM_FP)")
pqlab_probe(PQLAB_TARGET_IS_ARMV7M "defined(__ARM_ARCH_7M__) || defined(__ARM_ARCH_7EM__)")
pqlab_probe(PQLAB_TARGET_IS_AARCH64 "defined(__aarch64__) && defined(__ARM_NEON) && defined(__ELF__)")

if(PQLAB_TARGET_IS_CORTEX_M4F)
  set(default_backend cortex-m4)
elseif(PQLAB_TARGET_IS_ARMV7M)
  set(default_backend cortex-m3)
elseif(PQLAB_TARGET_IS_AARCH64)
  set(default_backend neon)
else()
  set(default_backend portable)
endif()
# The portable masked code that a lab build has, or is asked for, needs the portable kernels.
if(PQLAB_LAB AND NOT PQLAB_TARGET_IS_CORTEX_M4F AND (NOT DEFINED PQLAB_MASKED OR PQLAB_MASKED))
  set(default_backend portable)
endif()
set(PQLAB_BACKEND ${default_backend} CACHE STRING "Kernels: portable, cortex-m4, cortex-m3 or neon")
set_property(CACHE PQLAB_BACKEND PROPERTY STRINGS portable cortex-m4 cortex-m3 neon)
if(NOT PQLAB_BACKEND MATCHES "^(portable|cortex-m4|cortex-m3|neon)$")
  message(FATAL_ERROR
    "PQLAB_BACKEND is '${PQLAB_BACKEND}'; it must be portable, cortex-m4, cortex-m3 or neon.")
endif()

set(PQLAB_PROFILE speed CACHE STRING "What to save: speed for cycles, stack for memory")
set_property(CACHE PQLAB_PROFILE PROPERTY STRINGS speed stack)
if(NOT PQLAB_PROFILE MATCHES "^(speed|stack)$")
  message(FATAL_ERROR "PQLAB_PROFILE is '${PQLAB_PROFILE}'; it must be speed or stack.")
endif()

option(PQLAB_LAB "Lab features, such as stage markers. Not for products." OFF)

set(PQLAB_MASKED AUTO CACHE STRING "Masked code: ON, OFF, or AUTO for wherever it is allowed")
if(PQLAB_BACKEND STREQUAL "cortex-m4" OR (PQLAB_BACKEND STREQUAL "portable" AND PQLAB_LAB))
  set(masking_allowed TRUE)
else()
  set(masking_allowed FALSE)
endif()

set(with_masking FALSE)
if(PQLAB_MASKED AND masking_allowed)
  set(with_masking TRUE)
elseif(PQLAB_MASKED AND NOT PQLAB_MASKED STREQUAL "AUTO")
  message(FATAL_ERROR
    "PQLAB_MASKED needs the cortex-m4 back end: a C compiler lets shares meet, so portable masked "
    "code leaks. It exists for tests alone, under PQLAB_LAB with PQLAB_BACKEND=portable.")
endif()

if(PQLAB_BACKEND STREQUAL "cortex-m4" AND NOT PQLAB_TARGET_IS_CORTEX_M4F)
  message(FATAL_ERROR
    "The cortex-m4 back end needs a compiler for a Cortex-M4 with its FPU: put "
    "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard (or softfp) in CMAKE_C_FLAGS.")
elseif(PQLAB_BACKEND STREQUAL "cortex-m3" AND NOT PQLAB_TARGET_IS_ARMV7M)
  message(FATAL_ERROR
    "The cortex-m3 back end needs a compiler for ARMv7-M: put -mcpu=cortex-m3 -mthumb in "
    "CMAKE_C_FLAGS.")
elseif(PQLAB_BACKEND STREQUAL "neon" AND NOT PQLAB_TARGET_IS_AARCH64)
  message(FATAL_ERROR
    "The neon back end needs a compiler for AArch64 and ELF, such as aarch64-linux-gnu-gcc.")
endif()

if(NOT PQLAB_BACKEND STREQUAL "portable")
  # The assembler gets the C flags, unless the toolchain file gives it its own.
  enable_language(ASM)
  if(NOT CMAKE_ASM_FLAGS)
    set(CMAKE_ASM_FLAGS "${CMAKE_C_FLAGS}")
  endif()
endif()

string(REPLACE "-" "_" backend ${PQLAB_BACKEND})
set(patterns kernels/*.c kernels/portable/*.c kernels/${backend}/*.c kernels/${backend}/*.S)
list(APPEND patterns schemes/*.c schemes/*/*.c)
if(with_masking)
  list(APPEND patterns masked/*.c masked/*/*.c)
  if(PQLAB_BACKEND STREQUAL "cortex-m4")
    list(APPEND patterns masked/*/*.S)
  endif()
endif()
list(TRANSFORM patterns PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(pqlab STATIC)
add_library(pqlab::pqlab ALIAS pqlab)
target_sources(pqlab PRIVATE ${sources})

set_target_properties(pqlab PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
target_include_directories(pqlab PUBLIC include PRIVATE .)
target_compile_options(pqlab PRIVATE "$<$<COMPILE_LANGUAGE:C>:-ffunction-sections;-fdata-sections>")
if(NOT PQLAB_BACKEND STREQUAL "portable")
  string(TOUPPER ${backend} backend)
  target_compile_definitions(pqlab PUBLIC PQLAB_BACKEND_${backend})
endif()
if(PQLAB_BACKEND STREQUAL "neon")
  # Unoptimised intrinsics are slow, and spill secrets further down than the stack is wiped.
  list(FILTER sources INCLUDE REGEX "/kernels/neon/[^/]*\\.c$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2)
endif()
if(PQLAB_PROFILE STREQUAL "stack")
  target_compile_definitions(pqlab PUBLIC PQLAB_PROFILE_STACK)
endif()
if(PQLAB_LAB)
  target_compile_definitions(pqlab PUBLIC PQLAB_LAB)
endif()
