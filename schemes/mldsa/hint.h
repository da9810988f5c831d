/* The hints of a signature: omega positions, then the running total after each row (FIPS 204,
 * algorithms 20 and 21).
 *
 * What may leak: the hints, and in `use_hints` everything.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_HINT_H
#define PQLAB_SCHEMES_MLDSA_HINT_H

#include "schemes/mldsa/params.h"

/* Appends the hints of `row`, given w - c s2 and c t0; rows go in order from 0. False if the
 * attempt is rejected, since c t0 is too large or the hints are too many. Call it only once the
 * bounds on z and on the low parts hold. */
bool pqlab_mldsa_append_hints(const pqlab_mldsa_parameters *p, uint8_t *hints, size_t row,
                              const pqlab_mldsa_poly w, const pqlab_mldsa_poly ct0);

bool pqlab_mldsa_hints_are_well_formed(const pqlab_mldsa_parameters *p, const uint8_t *hints);

/* Moves the coefficients that well-formed hints name, so that the high parts of w become those of
 * UseHint (algorithm 40). w stays within the input bound of kernels/round23.h. */
void pqlab_mldsa_use_hints(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly w,
                           const uint8_t *hints, size_t row);

#endif
