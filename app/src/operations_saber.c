/* The inner product of Saber's decryption, unmasked and masked, for each parameter set. */
#include "app/src/operations.h"

#ifndef PQLAB_WITHOUT_SABER_FAMILY
#include "schemes/saber/inner_product.h"
#ifndef PQLAB_WITHOUT_MASKED
#include "masked/saber/inner_product.h"
#endif

static operation_scheme scheme_at(size_t index) {
    return kem_named_with("saber", index);
}

static size_t secret_bytes(const void *kem) {
    return pqlab_saber_parameters_of(kem)->l * PQLAB_SABER_POLY_Q_BYTES;
}

static size_t ct_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->ciphertext_bytes;
}

static size_t product_bytes(const void *kem) {
    (void)kem;
    return PQLAB_SABER_N * sizeof(uint16_t);
}

static pqlab_status inner_product(const operation_call *call) {
    enum { S, CT, V };
    pqlab_saber_inner_product(call->parameters, call->buffer[V], call->buffer[S], call->buffer[CT]);
    return PQLAB_OK;
}

#ifndef PQLAB_WITHOUT_MASKED
static pqlab_status masked_inner_product(const operation_call *call) {
    enum { S0, S1, CT, V0, V1 };
    pqlab_masked_saber_inner_product(call->parameters, call->buffer[V0], call->buffer[V1],
                                     call->buffer[S0], call->buffer[S1], call->buffer[CT]);
    return PQLAB_OK;
}

static void add_mod_p(const void *kem, void *share0, const void *share1, size_t bytes) {
    (void)kem;
    uint16_t *sum = share0;
    const uint16_t *addend = share1;
    for (size_t i = 0; i < bytes / sizeof *sum; i++) {
        sum[i] = (uint16_t)((sum[i] + addend[i]) & ((1 << PQLAB_SABER_P_BITS) - 1));
    }
}
#endif

static const operation_row rows[] = {
    {.name = "inner-product",
     .run = inner_product,
     .buffers = {{"s", BUFFER_INPUT, secret_bytes},
                 {"ct", BUFFER_INPUT, ct_bytes},
                 {"v", BUFFER_OUTPUT, product_bytes}}},
#ifndef PQLAB_WITHOUT_MASKED
    {.name = "inner-product",
     .flags = OPERATION_MASKED,
     .run = masked_inner_product,
     .join = add_mod_p,
     .buffers = {{"s.0", BUFFER_INPUT, secret_bytes},
                 {"s.1", BUFFER_INPUT, secret_bytes},
                 {"ct", BUFFER_INPUT, ct_bytes},
                 {"v.0", BUFFER_OUTPUT, product_bytes},
                 {"v.1", BUFFER_OUTPUT, product_bytes}}},
#endif
};

const operation_group saber_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};
#endif
