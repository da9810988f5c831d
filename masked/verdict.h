/* The end of a key's check. Every finding is ANDed into one equality, and no step depends on it, so
 * a damaged key shows neither where it is damaged nor how.
 *
 * What may leak: the verdict, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_VERDICT_H
#define PQLAB_MASKED_VERDICT_H

#include "masked/gadgets/compare.h"

/* Starts an equality from the bits in which two secrets agree. They must be shared independently.
 */
void pqlab_masked_compare_secrets(pqlab_masked_equality *equal, const pqlab_masked_secret *a,
                                  const pqlab_masked_secret *b);

/* PQLAB_OK if everything was equal, and else PQLAB_ERROR_KEY. The caller wipes `equal`. */
pqlab_status pqlab_masked_key_verdict(pqlab_masked_equality *equal, const pqlab_random *masks);

#endif
