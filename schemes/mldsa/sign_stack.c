/* Signing that keeps nothing across attempts. It goes through the matrix by columns, so it holds
 * one polynomial of y and all of w. Once w1 is hashed, w shrinks and leaves room for a second
 * polynomial; y is then derived again, and only if the low parts pass.
 *
 * s1 and s2 are multiplied in pairs, as kernels/round23.h defines them. A polynomial of z reaches
 * the signature only once it has passed its bound.
 */
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/round23.h"
#include "schemes/mldsa/column.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/low.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/strategy.h"

#ifdef PQLAB_PROFILE_STACK

enum {
    N = PQLAB_MLDSA_N,
    MAX_TAU = 60,
    LOW_BYTES = PQLAB_MLDSA_LOW_BYTES,
    CALLEE_STACK_BYTES = 288, /* the most that `sign` and what it calls take */
};

/* A mask is squeezed into the end of its polynomial, by a sponge at the start. */
typedef union {
    pqlab_mldsa_poly poly;
    pqlab_sponge sponge;
    uint8_t bytes[sizeof(pqlab_mldsa_poly)];
} mask_space;

_Static_assert(sizeof(pqlab_sponge) + PQLAB_MLDSA_MAX_Z_BYTES <= sizeof(mask_space), "both fit");

typedef struct {
    const pqlab_mldsa_parameters *p;
    uint8_t *signature;
    const uint8_t *mu;
    const uint8_t *secret_key;
    const uint8_t *mask_seed;
    mask_space *first;
    uint8_t *w;           /* sums, then low parts */
    pqlab_sponge *sponge; /* after the sums */
    int32_t *second;      /* after the low parts */
    uint8_t c[MAX_TAU];   /* where c is 1, then where it is -1 */
    uint8_t ones;
} signer;

/* One polynomial of y = ExpandMask(rho'', nonce), into the first. */
static void expand_mask(const signer *s, size_t nonce) {
    uint8_t *packed = s->first->bytes + sizeof *s->first - s->p->z_bytes;
    pqlab_mldsa_start_secret(&s->first->sponge, s->mask_seed, nonce);
    pqlab_sponge_squeeze(&s->first->sponge, packed, s->p->z_bytes);
    pqlab_mldsa_unpack_z(s->p, s->first->poly, packed);
}

/* w = A y, and c~ = H(mu || w1) into the signature. */
static void commit(const signer *s, size_t nonce) {
    const pqlab_mldsa_parameters *p = s->p;
    int32_t *y = s->first->poly;
    int32_t *w = s->first->poly;
    pqlab_wipe(s->w, (size_t)p->k * PQLAB_SUM23_BYTES);
    for (size_t column = 0; column < p->l; column++) {
        PQLAB_STAGE(SAMPLE_SECRET);
        expand_mask(s, nonce + column);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt23_forward(y);
        pqlab_mldsa_add_column(s->sponge, s->w, s->secret_key, 0, p->k, column, y);
    }
    pqlab_sponge_init(s->sponge, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(s->sponge, s->mu, PQLAB_SIG_MU_BYTES);
    for (size_t row = 0; row < p->k; row++) {
        uint8_t *sum = s->w + row * PQLAB_SUM23_BYTES;
        uint8_t *w1 = sum;
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_sum23_unpack(w, sum);
        pqlab_ntt23_inverse(w);
        PQLAB_STAGE(DECOMPOSE);
        pqlab_round23_pack_high(w1, w, p->gamma2);
        pqlab_sponge_absorb(s->sponge, w1, p->w1_bytes);
        pqlab_mldsa_pack_low(s->w + row * LOW_BYTES, w, p->gamma2);
    }
    PQLAB_STAGE(HASH);
    pqlab_sponge_finish(s->sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(s->sponge, s->signature, p->commitment_bytes);
    PQLAB_PUBLIC_BYTES(CHALLENGE, s->signature, p->commitment_bytes);
}

static void sample_challenge(signer *s) {
    const int32_t *c = s->first->poly;
    PQLAB_STAGE(CHALLENGE);
    pqlab_mldsa_sample_in_ball(s->p, s->sponge, s->first->poly, s->signature);
    s->ones = 0;
    for (size_t i = 0, last = s->p->tau; i < N; i++) {
        if (c[i] != 0) {
            s->c[c[i] > 0 ? s->ones++ : --last] = (uint8_t)i;
        }
    }
}

/* Multiplies the second polynomial by `sign` c, and overwrites the first. */
static void multiply(const signer *s, int32_t sign) {
    int32_t *c = s->first->poly;
    pqlab_wipe(c, sizeof(pqlab_mldsa_poly));
    for (size_t i = 0; i < s->p->tau; i++) {
        c[s->c[i]] = i < s->ones ? sign : -sign;
    }
    pqlab_ntt23_forward(c);
    pqlab_ntt23_forward(s->second);
    pqlab_ntt23_dot(s->second, s->second, c, 1);
    pqlab_ntt23_inverse(s->second);
}

/* The same for short polynomial `index`, in a pair with the next if that lies before `end`. */
static void multiply_pair(const signer *s, size_t index, size_t end, int32_t sign) {
    const pqlab_mldsa_parameters *p = s->p;
    int32_t *pair = s->second;
    int32_t *next = s->first->poly;
    pqlab_mldsa_unpack_short(p, pair, s->secret_key + pqlab_mldsa_short_at(p, index));
    if (index + 1 < end) {
        pqlab_mldsa_unpack_short(p, next, s->secret_key + pqlab_mldsa_short_at(p, index + 1));
        pqlab_ntt23_combine(pair, next, 1, 1 << PQLAB_ROUND23_PAIR_SHIFT);
    }
    multiply(s, sign);
}

/* False if the attempt is rejected. The checks go from the likeliest to fail to the least. */
static bool respond(const signer *s, size_t nonce) {
    const pqlab_mldsa_parameters *p = s->p;
    const int32_t beta = pqlab_mldsa_beta(p);
    int32_t *w = s->first->poly;
    int32_t *z = s->first->poly;
    PQLAB_STAGE(RESPONSE);
    /* r0 = LowBits(w - c s2) */
    for (size_t row = 0; row < p->k; row++) {
        if (row % 2 == 0) {
            multiply_pair(s, p->l + row, (size_t)p->l + p->k, -1);
        }
        pqlab_mldsa_unpack_low(w, s->w + row * LOW_BYTES, p->gamma2);
        pqlab_round23_add_half(w, s->second, row % 2);
        const uint32_t fails = pqlab_round23_low_exceeds(w, p->gamma2, p->gamma2 - beta);
        if (PQLAB_PUBLIC_WORD(REJECTION, fails)) {
            return false;
        }
        pqlab_mldsa_pack_low(s->w + row * LOW_BYTES, w, p->gamma2);
    }
    /* z = y + c s1 */
    for (size_t column = 0; column < p->l; column++) {
        if (column % 2 == 0) {
            multiply_pair(s, column, p->l, 1);
        }
        expand_mask(s, nonce + column);
        pqlab_round23_add_half(z, s->second, column % 2);
        if (PQLAB_PUBLIC_WORD(REJECTION, pqlab_round23_exceeds(z, p->gamma1 - beta))) {
            return false;
        }
        pqlab_mldsa_pack_z(p, s->signature + pqlab_mldsa_z_at(p, column), z);
    }
    PQLAB_STAGE(HINT);
    /* The hints, from w - c s2 and from c t0 in the second polynomial. */
    for (size_t row = 0; row < p->k; row++) {
        pqlab_mldsa_unpack_t0(s->second, s->secret_key + pqlab_mldsa_t0_at(p, row));
        multiply(s, 1);
        pqlab_mldsa_unpack_low(w, s->w + row * LOW_BYTES, p->gamma2);
        uint8_t *hints = s->signature + pqlab_mldsa_hints_at(p);
        if (!pqlab_mldsa_append_hints(p, hints, row, w, s->second)) {
            return false;
        }
    }
    return true;
}

static __attribute__((noinline)) bool sign(signer *s) {
    for (size_t attempt = 0; attempt < PQLAB_MLDSA_MAX_ATTEMPTS; attempt++) {
        PQLAB_STAGE(ATTEMPT);
        commit(s, attempt * s->p->l);
        sample_challenge(s);
        if (respond(s, attempt * s->p->l)) {
            return true;
        }
    }
    return false;
}

/* Each size has a frame of its own, so that a small set does not pay for a large one. */
#define WITH_WORKSPACE(name, k)                                                                    \
    static __attribute__((noinline)) bool name(signer *s) {                                        \
        struct {                                                                                   \
            mask_space first;                                                                      \
            union {                                                                                \
                struct {                                                                           \
                    uint8_t sums[(k)*PQLAB_SUM23_BYTES];                                           \
                    pqlab_sponge sponge;                                                           \
                };                                                                                 \
                struct {                                                                           \
                    uint8_t lows[(k)*LOW_BYTES];                                                   \
                    pqlab_mldsa_poly second;                                                       \
                };                                                                                 \
            };                                                                                     \
        } work;                                                                                    \
        s->first = &work.first;                                                                    \
        s->w = work.sums;                                                                          \
        s->sponge = &work.sponge;                                                                  \
        s->second = work.second;                                                                   \
        const bool accepted = sign(s);                                                             \
        PQLAB_STAGE(WIPE);                                                                         \
        pqlab_wipe(&work, sizeof work);                                                            \
        pqlab_wipe(s, sizeof *s);                                                                  \
        pqlab_wipe_stack_bytes(CALLEE_STACK_BYTES);                                                \
        return accepted;                                                                           \
    }

WITH_WORKSPACE(sign_4, 4)
WITH_WORKSPACE(sign_6, 6)
WITH_WORKSPACE(sign_8, 8)

bool pqlab_mldsa_sign(const pqlab_mldsa_parameters *p, uint8_t *signature,
                      const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *secret_key,
                      const uint8_t mask_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]) {
    signer s;
    s.p = p;
    s.signature = signature;
    s.mu = mu;
    s.secret_key = secret_key;
    s.mask_seed = mask_seed;
    return (p->k == 4 ? sign_4 : p->k == 6 ? sign_6 : sign_8)(&s);
}

#endif
