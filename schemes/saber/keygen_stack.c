/* Saber.PKE's key generation in the stack profile. It needs the transpose of a matrix that leaves
 * SHAKE128 row by row, so all l sums are open at once. Each product is therefore transformed back
 * by itself, and the sums grow as 16-bit numbers where the secret key is about to be written. */
#include "kernels/bytes.h"
#include "schemes/saber/factor.h"
#include "schemes/saber/pke.h"
#include "schemes/saber/sample.h"
#include "schemes/saber/workspace.h"

#ifdef PQLAB_PROFILE_STACK

enum {
    N = PQLAB_SABER_N,
    QUARTER = N / 4,
    SEED_BYTES = PQLAB_SABER_HASH_BYTES,
    POLY_Q_BYTES = PQLAB_SABER_POLY_Q_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
    SUM_BYTES = 2 * N,
    KERNEL_STACK_BYTES = 160 + PQLAB_SPILL_BYTES, /* the most that a kernel or the sponge takes */
};

_Static_assert(SUM_BYTES <= POLY_Q_BYTES + POLY_P_BYTES, "the sums must fit the secret key");

typedef struct {
    pqlab_sponge source;
    int32_t secret[N];
    union {
        int32_t words[QUARTER + N]; /* an entry arrives a quarter in; its product starts at 0 */
        uint16_t product[N];
    };
} workspace;

static void multiply_next_entry(workspace *work) {
    pqlab_saber_sample_entry(work->words + QUARTER, &work->source);
    PQLAB_STAGE(BASE_MUL);
    for (size_t quarter = 0; quarter < 4; quarter++) {
        int32_t *part = work->words + quarter * QUARTER;
        pqlab_wipe(part, QUARTER * sizeof *part);
        pqlab_ntt25_multiply_add_quarter(part, part + QUARTER, work->secret + quarter * QUARTER,
                                         quarter);
    }
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(work->product, work->words);
}

/* Two at a time: four terms mod q cannot carry out of a halfword. */
static void add_product(uint8_t sum[SUM_BYTES], const uint16_t product[N]) {
    const uint32_t two_masks = ((1U << PQLAB_SABER_Q_BITS) - 1) * 0x10001;
#pragma GCC unroll 4
    for (size_t i = 0; i < SUM_BYTES; i += 4) {
        const uint32_t pair = pqlab_load32((const uint8_t *)product + i);
        pqlab_store32(sum + i, pqlab_load32(sum + i) + (pair & two_masks));
    }
}

__attribute__((noinline)) static void keygen(const pqlab_saber_key_generation *job,
                                             pqlab_saber_factor *secrets) {
    const size_t l = job->set->l;
    uint8_t *sums = job->secret_key;
    workspace work;

    pqlab_shake128_start(&work.source, job->secret_seed, SEED_BYTES);
    for (size_t row = 0; row < l; row++) {
        pqlab_saber_sample_secret(work.secret, &work.source, job->set->mu);
        pqlab_saber_factor_set(&secrets[row], work.secret);
    }

    pqlab_shake128_start(&work.source, job->public_key + l * POLY_P_BYTES, SEED_BYTES);
    pqlab_wipe(sums, l * SUM_BYTES);
    for (size_t row = 0; row < l; row++) {
        PQLAB_STAGE(NTT_SECRET);
        pqlab_saber_from_nibbles(work.secret, secrets[row].nibbles);
        pqlab_ntt25_forward(work.secret);
        for (size_t column = 0; column < l; column++) {
            multiply_next_entry(&work);
            add_product(sums + column * SUM_BYTES, work.product);
        }
    }

    /* A polynomial of s is shorter than a sum, so it overwrites only sums that are done. */
    PQLAB_STAGE(PACK);
    for (size_t i = 0; i < l; i++) {
        pqlab_copy((uint8_t *)work.product, sums + i * SUM_BYTES, SUM_BYTES);
        pqlab_saber_round(job->public_key + i * POLY_P_BYTES, work.product);
        pqlab_saber_from_nibbles(work.secret, secrets[i].nibbles);
        pqlab_saber_pack_q(job->secret_key + i * POLY_Q_BYTES, work.secret);
    }

    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack_bytes(KERNEL_STACK_BYTES);
}

PQLAB_SABER_WITH_VECTOR(keygen, const pqlab_saber_key_generation *, pqlab_saber_factor)

void pqlab_saber_pke_keygen(const pqlab_saber_key_generation *job) {
    keygen_with_vector(job);
}

#endif
