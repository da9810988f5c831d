/* What all inversions share: the layout of the state, and the decision of a division step.
 *
 * The steps are those of Bernstein and Yang, "Fast constant-time gcd computation and modular
 * inversion", section 6. For a modulus of degree d, f and g start as the modulus and the input,
 * both reversed as polynomials of degree d, and their cofactors as v = 0 and r = 1. With delta = 0,
 * the first of 2d steps reduces the input, and the rest are the paper's.
 *
 * Before step k the cofactors have degree at most k, so two polynomials hold all four:
 *
 *     F = v + x^(k+1) f        G = r + x^(k+1) g
 *
 * Entry k + 1 is the pivot. A step replaces G by the combination of F and G whose pivot is zero,
 * and F by x F or, on a swap, by x G. In the end delta is zero if there is an inverse, and its
 * coefficient i is entry d - i of F, divided by entry 2d + 1.
 *
 * Nothing ever moves down, and nothing overtakes the pivot. So a step may skip the entries above
 * 2d + 1, those between d and the pivot, and those above k + d + 2, which are zero.
 */
#ifndef PQLAB_KERNELS_PORTABLE_INVERT_STEPS_H
#define PQLAB_KERNELS_PORTABLE_INVERT_STEPS_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/ct.h"
#include "kernels/q4591.h"

enum { INVERT_LARGEST_DEGREE = 820, INVERT_ENTRIES = 2 * INVERT_LARGEST_DEGREE + 2 };

/* The groups of entries that a step must update: those below `gap`, and from `resume` to `end`. */
typedef struct {
    size_t gap, resume, end;
} invert_span;

/* For `steps` steps from step `first` on, and groups of `size` entries, a power of two. */
static inline invert_span invert_span_of(size_t degree, size_t first, size_t steps, size_t size) {
    size_t last = first + steps < degree ? first + steps + degree + 1 : 2 * degree + 1;
    invert_span span = {degree / size + 1, (first + 1) / size, last / size + 1};
    if (span.resume <= span.gap) {
        span.gap = span.resume = span.end;
    }
    return span;
}

/* Advances delta, which is kept negated, and returns the mask of "swap". `nonzero` is the mask of
 * "G's pivot is not zero". */
static inline uint32_t invert_decide(uint32_t *minus_delta, uint32_t nonzero) {
    uint32_t swap = pqlab_ct_barrier(nonzero & (0U - (*minus_delta >> 31)));
    *minus_delta = (*minus_delta ^ swap) + ~swap;
    return swap;
}

/* The steps run in a frame of their own below the state. What they spill there is out of reach of
 * the caller's wipe, so each inversion ends with invert_wipe. */
#define INVERT_FRAME static __attribute__((noinline))

static inline __attribute__((always_inline)) void invert_wipe(void *state, size_t bytes) {
    pqlab_wipe(state, bytes);
    pqlab_wipe_stack_bytes(256);
}

/* The degree of pqlab_invert_mod3's modulus. */
static inline size_t invert_mod3_degree(size_t n) {
    return n == PQLAB_Q4591_DEGREE ? n : n - 1;
}

#endif
