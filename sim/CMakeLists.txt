# The Python distribution: the simulator's native core, that of the statistics, and the firmware
# sources that pqlab builds on demand.
cmake_minimum_required(VERSION 3.20)
project(pqlab_sim LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

set(core_sources
    native/bindings.cpp
    native/campaign.cpp
    native/chip/clocks.cpp
    native/chip/peripherals.cpp
    native/chip/usart.cpp
    native/decode_fpu.cpp
    native/decode_narrow.cpp
    native/decode_wide.cpp
    native/decode_wide_data.cpp
    native/machine.cpp
    native/taint/rules.cpp
    native/taint/tracker.cpp
    native/trace/layout.cpp)

# Each instruction set gets a whole module, chosen at import. In one module, the linker could hand
# an AVX2 copy of an inline function to the portable code.
function(add_core name)
    nanobind_add_module(${name} NOMINSIZE NB_DOMAIN ${name} ${core_sources})
    target_include_directories(${name} PRIVATE native)
    target_compile_options(${name} PRIVATE -Wall -Wextra -fno-stack-protector ${ARGN})
    # GCC would turn the copy of a vector into a call of memcpy.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
    install(TARGETS ${name} LIBRARY DESTINATION pqlab_sim)
endfunction()

add_core(_core_portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_core(_core_avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mtune=haswell)
endif()

add_subdirectory(../analysis analysis)

# An editable install uses the sources of the checkout instead.
if(NOT SKBUILD_STATE STREQUAL "editable")
    foreach(folder include kernels schemes masked app)
        install(DIRECTORY ../${folder} DESTINATION pqlab_capture/firmware_src)
    endforeach()
endif()
