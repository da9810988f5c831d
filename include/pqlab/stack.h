/* SPDX-License-Identifier: Apache-2.0 */
/* The stack that each function takes on a Cortex-M, for this build's profile and back end.
 *
 * A constant is named after the set and the function. With &pqlab_ml_kem_768, pqlab_kem_decaps
 * takes at most PQLAB_ML_KEM_768_DECAPS_STACK_BYTES, and pqlab_masked_kem_decaps at most
 * PQLAB_ML_KEM_768_MASKED_DECAPS_STACK_BYTES. A function without a set has one such as
 * PQLAB_MASKED_KMAC256_STACK_BYTES. Every function that returns a status has its constant, but for
 * the self-tests, whose header gives their stack. On other processors none is defined.
 *
 * Add your own frames, those of your `fill`, and what an interrupt or your kernel saves.
 *
 * The bounds are measured, and not proved. Each function ran on a painted stack in the simulator,
 * built by GCC 12 with -O2. A constant is the deepest byte that changed, plus 512 bytes, rounded up
 * to 64. That margin is for other optimised builds, and the macros below add more for some.
 * Tests hold samples of such builds, by GCC 12 and Clang 14, to the constants. Measure again for
 * another compiler, for link-time optimisation, or for instrumented code. No frame's size depends
 * on a message's length or on the number of signing attempts.
 *
 * Where no back end's macro is defined, as with the portable one, the constants hold for any.
 */
#ifndef PQLAB_STACK_H
#define PQLAB_STACK_H

#include <pqlab/build.h>

/* What an unoptimised library adds. One that is built by hand is taken to be like the program. */
#if defined(PQLAB_CHOSE_UNOPTIMISED) || !(defined(PQLAB_CHOSE_OPTIMISED) || defined(__OPTIMIZE__))
#define PQLAB_UNOPTIMISED_STACK 1024
#else
#define PQLAB_UNOPTIMISED_STACK 0
#endif

/* What a core such as the Cortex-M0+ adds: its compiler has to keep more values on the stack. */
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
#define PQLAB_FEW_REGISTERS_STACK 1024
#else
#define PQLAB_FEW_REGISTERS_STACK 0
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define PQLAB_EXTRA_STACK (PQLAB_UNOPTIMISED_STACK + PQLAB_FEW_REGISTERS_STACK)
#include <pqlab/stack.inc>
#endif

#endif
