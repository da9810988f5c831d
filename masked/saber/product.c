/* The inverse transform leaves shares of 2 (sum + h1), with a meaningless lowest bit. So the adder
 * takes one bit more than the modulus has. */
#include "masked/saber/product.h"

#include "kernels/ct.h"
#include "kernels/ntt32.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/refresh.h"
#include "masked/saber/sample.h"
#include "schemes/saber/pack.h"

enum {
    P_BITS = PQLAB_SABER_P_BITS,
    DOUBLE_Q_BITS = PQLAB_SABER_Q_BITS + 1,
    DOUBLE_P_BITS = P_BITS + 1,
};

void pqlab_masked_saber_start_matrix(const pqlab_masked_saber_workspace *space,
                                     pqlab_sponge *matrix) {
    PQLAB_STAGE(SAMPLE_MATRIX);
    uint8_t seed[PQLAB_SABER_HASH_BYTES]; /* so that the sponge gets no pointer into a stored key */
    pqlab_masked_copy_from(seed, &space->task->public_key, space->set->l * PQLAB_SABER_POLY_P_BYTES,
                           sizeof seed);
    pqlab_shake128_start(matrix, seed, sizeof seed);
}

static void squeeze_entry(int32_t *entry, pqlab_sponge *matrix) {
    uint8_t *bytes = (uint8_t *)(entry + PQLAB_SABER_N) - PQLAB_SABER_POLY_Q_BYTES;
    PQLAB_STAGE(SAMPLE_MATRIX);
    pqlab_sponge_squeeze(matrix, bytes, PQLAB_SABER_POLY_Q_BYTES);
    pqlab_saber_unpack_q(entry, bytes);
}

/* A phase only so that the key's address is cleared after it. */
PQLAB_PHASE void unpack_b(int32_t *out, const pqlab_input_address *public_key, size_t index) {
    pqlab_saber_unpack_p(out, *public_key + index * PQLAB_SABER_POLY_P_BYTES);
}

/* Transforms the next entry of the matrix, or without one b[index]. */
static void take_entry(const pqlab_masked_saber_workspace *space, int32_t *entry,
                       pqlab_sponge *matrix, size_t index) {
    if (matrix) {
        squeeze_entry(entry, matrix);
    } else {
        PQLAB_STAGE(UNPACK);
        PQLAB_RUN(unpack_b(entry, &space->task->public_key, index));
    }
    PQLAB_STAGE(NTT_PUBLIC);
    pqlab_ntt26_forward(entry);
}

void pqlab_masked_saber_add_entry(pqlab_masked_saber_workspace *space, pqlab_masked_poly32 *sum,
                                  const pqlab_masked_poly32 *factor, pqlab_sponge *matrix,
                                  size_t index) {
    pqlab_wipe(&space->poly, sizeof space->poly);
    take_entry(space, space->entry, matrix, index);
    PQLAB_STAGE(BASE_MUL);
    PQLAB_EACH_SHARE_KERNEL(
        i, pqlab_ntt26_multiply_add(sum->share[i], space->entry, factor->share[i]));
    pqlab_audit_used(space->masks, factor->share[0]);
}

#ifdef PQLAB_PROFILE_STACK

pqlab_status pqlab_masked_saber_times_row(pqlab_masked_saber_workspace *space,
                                          pqlab_sponge *matrix) {
    pqlab_masked_poly32 *sum = &space->sum;
    /* Twice: a skip can make a wipe fill with a constant, which moves only four coefficients. */
    pqlab_wipe(sum, sizeof *sum);
    pqlab_wipe(sum, sizeof *sum);
    for (size_t j = 0; j < space->set->l; j++) {
        const pqlab_masked_poly32 *factor;
        PQLAB_TRY(pqlab_masked_saber_factor_at(space, &factor, j));
        pqlab_masked_saber_add_entry(space, sum, factor, matrix, j);
    }
    return PQLAB_OK;
}

#else

static void multiply_row(pqlab_masked_saber_workspace *space, pqlab_sponge *matrix, int32_t *row,
                         size_t l) {
    for (size_t j = 0; j < l; j++) {
        take_entry(space, row + j * PQLAB_SABER_N, matrix, j);
        pqlab_audit_used(space->masks, space->vector[j].share[0]);
    }
    PQLAB_STAGE(BASE_MUL);
    for (size_t half = 0; half < 2; half++) {
        const size_t at = half * PQLAB_SABER_N / 2;
        PQLAB_EACH_SHARE_KERNEL(i, pqlab_ntt26_dot_half(space->sum.share[i] + at, row + at,
                                                        space->vector->share[i] + at, l, half));
    }
}

/* Not inlined, so that the row has its own size, and does not add to the sink's buffers. */
#define DEFINE_ROW(l)                                                                              \
    __attribute__((noinline)) static void row_of_##l(pqlab_masked_saber_workspace *space,          \
                                                     pqlab_sponge *matrix) {                       \
        int32_t row[(l)*PQLAB_SABER_N];                                                            \
        multiply_row(space, matrix, row, l);                                                       \
    }

DEFINE_ROW(2)
DEFINE_ROW(3)
DEFINE_ROW(4)

pqlab_status pqlab_masked_saber_times_row(pqlab_masked_saber_workspace *space,
                                          pqlab_sponge *matrix) {
    const size_t l = space->set->l;
    (l == 2 ? row_of_2 : l == 3 ? row_of_3 : row_of_4)(space, matrix);
    return PQLAB_OK;
}

#endif

/* What a recipe is made from: a sum. For `make_rounded` its inverse transform has been started. */
typedef struct {
    const pqlab_masked_poly32 *sum;
    const pqlab_masked_saber_task *task;
} inputs;

static pqlab_status put(pqlab_masked_saber_workspace *space, const pqlab_masked_poly32 *sum,
                        pqlab_masked_making *make, unsigned width) {
    const inputs from = {sum, space->task};
    const pqlab_masked_recipe recipe = {make, &from, &space->poly, width};
    return pqlab_masked_sink_put(&space->task->sink, &recipe, space->masks);
}

static pqlab_status make_rounded(const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    const inputs *from = recipe->inputs;
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_EACH_SHARE_KERNEL(
        i, pqlab_ntt26_inverse_finish(recipe->poly->share[i].coefficient, from->sum->share[i]));
    PQLAB_STAGE(CONVERT);
    return pqlab_masked_truncate(recipe->poly, DOUBLE_Q_BITS, P_BITS, masks);
}

/* A skip in the first four layers of the inverse spoils at least four coefficients of 10 bits. */
pqlab_status pqlab_masked_saber_put_rounded(pqlab_masked_saber_workspace *space,
                                            pqlab_masked_poly32 *sum) {
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_EACH_SHARE_KERNEL(i, pqlab_ntt26_inverse_start(sum->share[i]));
    return put(space, sum, make_rounded, P_BITS);
}

/* Four coefficients of c are as few as 12 bits, so each comparison runs all the layers. Not
 * inlined, so that its buffer does not add to the gadgets'. */
__attribute__((noinline)) static void invert_copy(pqlab_share *out, const int32_t *share) {
    int32_t copy[PQLAB_SABER_N];
    PQLAB_RUN_KERNEL(pqlab_planes_copy((uint32_t *)copy, (const uint32_t *)share,
                                       PQLAB_SABER_N / PQLAB_PLANE_WORDS));
    PQLAB_RUN_KERNEL(pqlab_ntt26_inverse_start(copy));
    PQLAB_RUN_KERNEL(pqlab_ntt26_inverse_finish(out->coefficient, copy));
    pqlab_wipe(copy, sizeof copy);
}

/* In the top bit, adding and subtracting are both XOR, so a Boolean share of m serves as it is. */
PQLAB_PHASE void add_message(pqlab_share *share, const uint32_t *message) {
    const uint32_t kept = pqlab_ct_barrier(((1U << DOUBLE_P_BITS) - 1) * PQLAB_BOTH);
    const uint32_t spread = pqlab_ct_barrier(1U << P_BITS | 1U << (P_BITS + 15));
    for (size_t word = 0; word < PQLAB_PLANE_WORDS; word++) {
        const uint32_t bits = message[word];
        uint32_t *pairs = share->pair + 16 * word;
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            pairs[i] = (pairs[i] & kept) ^ ((bits >> 2 * i & 3) * spread & PQLAB_BOTH << P_BITS);
        }
    }
}

static pqlab_status make_c(const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    const inputs *from = recipe->inputs;
    pqlab_masked_poly *poly = recipe->poly;
    PQLAB_STAGE(INVERSE_NTT);
    invert_copy(&poly->share[0], from->sum->share[0]);
    invert_copy(&poly->share[1], from->sum->share[1]);
    PQLAB_STAGE(CONVERT);
    PQLAB_EACH_SHARE(i, add_message(&poly->share[i], from->task->message->share[i]));
    /* A hostile b could leave the coefficients with few masks between them, or none. That of
     * decapsulation is the key's own, and mixes the masks of s' as the matrix does. */
    if (!from->task->sink.digest) {
        PQLAB_TRY(pqlab_masked_refresh(poly, 1U << DOUBLE_P_BITS, masks));
    }
    return pqlab_masked_truncate(poly, DOUBLE_P_BITS, recipe->width, masks);
}

pqlab_status pqlab_masked_saber_put_message(pqlab_masked_saber_workspace *space,
                                            pqlab_masked_poly32 *sum) {
    return put(space, sum, make_c, space->set->t_bits);
}
