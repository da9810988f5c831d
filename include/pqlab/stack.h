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
 * to 64. That margin is for other builds: tests hold samples of GCC 12 and Clang 14, from -O0 to
 * -O3 and -Os, to the same constants. Measure again for another compiler, for link-time
 * optimisation, or for instrumented code. No frame's size depends on a message's length or on the
 * number of signing attempts.
 *
 * Where no back end's macro is defined, as with the portable one, the constants hold for any.
 */
#ifndef PQLAB_STACK_H
#define PQLAB_STACK_H

#include <pqlab/build.h>

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#include <pqlab/stack.inc>
#endif

#endif
