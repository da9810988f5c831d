# The native sums of pqlab_analysis. sim/CMakeLists.txt includes this in the distribution.
nanobind_add_module(_native NOMINSIZE NB_DOMAIN pqlab_analysis native/bindings.cpp)
# A fused multiply-add rounds differently, and results must not depend on the CPU.
target_compile_options(_native PRIVATE -O3 -Wall -Wextra -ffp-contract=off)
# Unrolling rows into a loop over columns keeps GCC from making vectors of that loop.
target_compile_options(_native PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-loop-unroll-and-jam>)
install(TARGETS _native LIBRARY DESTINATION pqlab_analysis)
