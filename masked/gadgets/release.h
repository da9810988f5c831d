/* The one routine that recombines shares of a secret. PQLAB_RELEASES in pqlab/lab.h lists what it
 * may release, and why.
 *
 * What may leak: the released value, and anything at second order.
 * What may alias: `out` may be `share0`. Two shares must not touch the same aligned word.
 */
#ifndef PQLAB_MASKED_GADGETS_RELEASE_H
#define PQLAB_MASKED_GADGETS_RELEASE_H

#include <pqlab/lab.h>

#include "masked/gadgets/poly.h"

/* Shares the value afresh, in place, and then writes it to `out`.
 *
 * With a modulus of 0 the shares are Boolean, and `length` is a multiple of 4. With ML-DSA's Q they
 * are those of wide.h. Otherwise they are the two shares of one pqlab_masked_poly (modular.h). In
 * each case `out` has the form of one share.
 *
 * In a lab build that replays, the shares stay apart and `out` comes from pqlab_lab_replay. */
pqlab_status pqlab_masked_release(pqlab_release tag, void *out, void *share0, void *share1,
                                  size_t length, uint32_t modulus, const pqlab_random *masks);

#endif
