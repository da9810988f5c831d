/* The matrix is never stored: each entry is used as it leaves SHAKE128, row by row. Key generation
 * needs the transpose, so it holds one secret polynomial and l sums; encryption holds l secret
 * polynomials and one sum. */
#include "schemes/saber/pke.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/ntt32.h"
#include "kernels/sha3.h"
#include "schemes/saber/inner_product.h"
#include "schemes/saber/pack.h"
#include "schemes/saber/secret.h"

enum {
    N = PQLAB_SABER_N,
    SEED_BYTES = PQLAB_SABER_SEED_BYTES,
    POLY_Q_BYTES = PQLAB_SABER_POLY_Q_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
};

typedef union {
    uint8_t stream[POLY_Q_BYTES]; /* one polynomial's worth of SHAKE128 */
    uint16_t product[N];
} scratch_space;

_Static_assert(PQLAB_SABER_MAX_MU *N / 8 <= POLY_Q_BYTES, "a secret's bytes must fit the stream");

static void sample_secret(int32_t out[N], pqlab_sponge *source, unsigned mu,
                          scratch_space *scratch) {
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_sponge_squeeze(source, scratch->stream, (size_t)mu * N / 8);
    pqlab_saber_binomial(out, scratch->stream, mu);
}

static void sample_matrix_entry(int32_t out[N], pqlab_sponge *source, scratch_space *scratch) {
    PQLAB_STAGE(SAMPLE_MATRIX);
    pqlab_sponge_squeeze(source, scratch->stream, POLY_Q_BYTES);
    pqlab_saber_unpack_q(out, scratch->stream);
}

/* sum += entry * secret. Transforms `entry` in place; the other two are already transformed. */
static void add_product(int32_t sum[N], int32_t entry[N], const int32_t secret[N]) {
    PQLAB_STAGE(NTT_PUBLIC);
    pqlab_ntt25_forward(entry);
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt25_multiply_add(sum, entry, secret);
}

static void round_sum(uint8_t out[POLY_P_BYTES], int32_t sum[N], scratch_space *scratch) {
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(scratch->product, sum);
    PQLAB_STAGE(PACK);
    pqlab_saber_round(out, scratch->product);
}

void pqlab_saber_pke_keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *packed_secret,
                            const uint8_t matrix_coins[PQLAB_SABER_SEED_BYTES],
                            const uint8_t secret_seed[PQLAB_SABER_SEED_BYTES]) {
    const pqlab_saber_parameters *set = pqlab_saber_parameters_of(kem);
    uint8_t *matrix_seed = public_key + set->l * POLY_P_BYTES;
    int32_t sums[PQLAB_SABER_MAX_L][N];
    int32_t secret[N];
    int32_t entry[N];
    scratch_space scratch;
    pqlab_sponge matrix_source;
    pqlab_sponge secret_source;

    PQLAB_STAGE(HASH);
    pqlab_shake128(matrix_seed, SEED_BYTES, matrix_coins, SEED_BYTES);
    pqlab_shake128_start(&matrix_source, matrix_seed, SEED_BYTES);
    pqlab_shake128_start(&secret_source, secret_seed, SEED_BYTES);
    pqlab_wipe(sums, set->l * sizeof sums[0]);
    for (size_t row = 0; row < set->l; row++) {
        sample_secret(secret, &secret_source, set->mu, &scratch);
        PQLAB_STAGE(PACK);
        pqlab_saber_pack_q(packed_secret + row * POLY_Q_BYTES, secret);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt25_forward(secret);
        for (size_t column = 0; column < set->l; column++) {
            sample_matrix_entry(entry, &matrix_source, &scratch);
            add_product(sums[column], entry, secret);
        }
    }
    for (size_t column = 0; column < set->l; column++) {
        round_sum(public_key + column * POLY_P_BYTES, sums[column], &scratch);
    }

    PQLAB_STAGE(WIPE);
    pqlab_wipe(sums, set->l * sizeof sums[0]);
    pqlab_wipe(secret, sizeof secret);
    pqlab_wipe(&scratch, sizeof scratch);
    pqlab_wipe(&secret_source, sizeof secret_source);
    /* Public, but without them the stack is the same after every key, which a test can check. */
    pqlab_wipe(entry, sizeof entry);
    pqlab_wipe(&matrix_source, sizeof matrix_source);
    pqlab_wipe_stack();
}

void pqlab_saber_pke_encrypt(const pqlab_kem *kem, uint8_t *ciphertext, const uint8_t *public_key,
                             const uint8_t message[PQLAB_SABER_SEED_BYTES],
                             const uint8_t secret_seed[PQLAB_SABER_SEED_BYTES]) {
    const pqlab_saber_parameters *set = pqlab_saber_parameters_of(kem);
    const size_t vector_bytes = set->l * POLY_P_BYTES;
    int32_t secrets[PQLAB_SABER_MAX_L][N];
    int32_t sum[N];
    int32_t entry[N];
    scratch_space scratch;
    pqlab_sponge source;

    pqlab_shake128_start(&source, secret_seed, SEED_BYTES);
    for (size_t column = 0; column < set->l; column++) {
        sample_secret(secrets[column], &source, set->mu, &scratch);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt25_forward(secrets[column]);
    }

    /* From here on the sponge holds public data only. */
    pqlab_shake128_start(&source, public_key + vector_bytes, SEED_BYTES);
    for (size_t row = 0; row < set->l; row++) {
        pqlab_wipe(sum, sizeof sum);
        for (size_t column = 0; column < set->l; column++) {
            sample_matrix_entry(entry, &source, &scratch);
            add_product(sum, entry, secrets[column]);
        }
        round_sum(ciphertext + row * POLY_P_BYTES, sum, &scratch);
    }

    pqlab_wipe(sum, sizeof sum);
    for (size_t column = 0; column < set->l; column++) {
        PQLAB_STAGE(PACK);
        pqlab_saber_unpack_p(entry, public_key + column * POLY_P_BYTES);
        add_product(sum, entry, secrets[column]);
    }
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(scratch.product, sum);
    PQLAB_STAGE(PACK);
    pqlab_saber_encode(ciphertext + vector_bytes, scratch.product, message, set->t_bits);

    PQLAB_STAGE(WIPE);
    pqlab_wipe(secrets, set->l * sizeof secrets[0]);
    pqlab_wipe(sum, sizeof sum);
    pqlab_wipe(&scratch, sizeof scratch);
    pqlab_wipe_stack();
}

void pqlab_saber_pke_decrypt(const pqlab_kem *kem, uint8_t message[PQLAB_SABER_SEED_BYTES],
                             const uint8_t *packed_secret, const uint8_t *ciphertext) {
    const pqlab_saber_parameters *set = pqlab_saber_parameters_of(kem);
    uint16_t product[N];
    pqlab_saber_inner_product(kem, product, packed_secret, ciphertext);
    PQLAB_STAGE(PACK);
    pqlab_saber_decode(message, product, ciphertext + set->l * POLY_P_BYTES, set->t_bits);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(product, sizeof product);
    pqlab_wipe_stack();
}
