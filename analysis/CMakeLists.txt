# The native sums of pqlab_analysis. sim/CMakeLists.txt includes this in the distribution.
nanobind_add_module(_native NOMINSIZE NB_DOMAIN pqlab_analysis native/bindings.cpp)
# A fused multiply-add rounds differently, and results must not depend on the CPU.
target_compile_options(_native PRIVATE -O3 -Wall -Wextra -ffp-contract=off)
install(TARGETS _native LIBRARY DESTINATION pqlab_analysis)
