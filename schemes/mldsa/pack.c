#include "schemes/mldsa/pack.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

/* A field exceeds 2 eta when its top bit and any other are set. Eight fields go at a time; the last
 * load of three-bit fields reaches a byte into t0, which the mask drops. */
uint32_t pqlab_mldsa_secret_is_malformed(const pqlab_mldsa_parameters *p,
                                         const uint8_t *secret_key) {
    const size_t width = p->short_bytes / 32;
    const uint32_t tops = p->eta == 2 ? 044444444 : 0x88888888;
    const uint8_t *end = secret_key + pqlab_mldsa_t0_at(p, 0);
    uint32_t excess = 0;
    for (const uint8_t *in = secret_key + pqlab_mldsa_short_at(p, 0); in < end; in += width) {
        const uint32_t fields = pqlab_load32(in);
        excess |= fields & ((fields & ~tops) + ~tops);
    }
    return pqlab_ct_nonzero(excess & tops);
}
