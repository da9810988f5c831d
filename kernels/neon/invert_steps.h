/* The division steps of kernels/portable/invert_steps.h, for polynomials that stay in registers.
 *
 * Neighbouring entries lie in neighbouring registers, so that a shift costs next to nothing. F
 * stays where it is, and G is divided by x, modulo x^length - 1. The steps are decided and recorded
 * on f and g, whose pivot is then always in one place, and replayed on the cofactors. */
#ifndef PQLAB_KERNELS_NEON_INVERT_STEPS_H
#define PQLAB_KERNELS_NEON_INVERT_STEPS_H

#include <arm_neon.h>

#include "kernels/bits.h"
#include "kernels/portable/invert_steps.h"

/* Has the compiler finish this vector here. Left alone it starts on the whole step, and spills. */
#define INVERT_SETTLE(vector) __asm__ volatile("" : "+w"(vector))

/* invert_decide in every lane. */
PQLAB_TEMPLATE uint16x8_t invert_decide_lanes(int16x8_t *minus_delta, uint16x8_t nonzero) {
    int16x8_t swap = vandq_s16(vreinterpretq_s16_u16(nonzero), vshrq_n_s16(*minus_delta, 15));
    *minus_delta = vaddq_s16(veorq_s16(*minus_delta, swap), vmvnq_s16(swap));
    return vreinterpretq_u16_s16(swap);
}

#endif
