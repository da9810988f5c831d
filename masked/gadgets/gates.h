/* The only code that holds both shares of a value at once: three gates on Boolean-shared planes.
 *
 * An argument points to a plane of share 0 of a pqlab_masked_poly; the gate finds share 1 beside
 * it. `fresh` is 256 random bits that nothing else uses. Any two values that meet in the core can
 * be simulated from the inputs of one share alone, so the inputs' sharings may be related.
 *
 * What may leak: anything at second order. What may alias: nothing.
 * Each gate holds interrupts off, and clears the core before it lets them in. The twins give the
 * same shares, bit for bit.
 */
#ifndef PQLAB_MASKED_GADGETS_GATES_H
#define PQLAB_MASKED_GADGETS_GATES_H

#include "masked/gadgets/poly.h"

/* x &= y. They lie in one polynomial, so that an access to x clears the bus of y. */
PQLAB_KERNEL(void, pqlab_masked_and, (uint32_t x[], const uint32_t *y, const uint32_t *fresh));
#define pqlab_masked_and PQLAB_CHOOSE(pqlab_masked_and)

/* A full adder: x + y + carry, with the sum in x and the carry out in `carry`. y lies in the
 * polynomial of `carry`. */
PQLAB_KERNEL(void, pqlab_masked_add,
             (uint32_t x[], uint32_t carry[], const uint32_t *y, const uint32_t *fresh));
#define pqlab_masked_add PQLAB_CHOOSE(pqlab_masked_add)

/* The same, but the two addends are the two shares of x. */
PQLAB_KERNEL(void, pqlab_masked_add_shares,
             (uint32_t x[], uint32_t carry[], const uint32_t *fresh));
#define pqlab_masked_add_shares PQLAB_CHOOSE(pqlab_masked_add_shares)

#endif
