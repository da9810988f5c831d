/* The inner product of Saber's decryption, unmasked and masked, for each parameter set. */
#include "app/src/operations.h"
#include "masked/saber/inner_product.h"
#include "schemes/saber/inner_product.h"

static operation_scheme scheme_at(size_t index) {
    static const pqlab_kem *const sets[] = {&pqlab_lightsaber, &pqlab_saber, &pqlab_firesaber};
    if (index >= sizeof sets / sizeof sets[0]) {
        return (operation_scheme){NULL, NULL};
    }
    return (operation_scheme){sets[index]->name, sets[index]};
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

static pqlab_status masked_inner_product(const operation_call *call) {
    enum { S0, S1, CT, V0, V1 };
    pqlab_masked_saber_inner_product(call->parameters, call->buffer[V0], call->buffer[V1],
                                     call->buffer[S0], call->buffer[S1], call->buffer[CT]);
    return PQLAB_OK;
}

static const operation_row rows[] = {
    {.name = "inner-product",
     .run = inner_product,
     .buffers = {{"s", BUFFER_INPUT, secret_bytes},
                 {"ct", BUFFER_INPUT, ct_bytes},
                 {"v", BUFFER_OUTPUT, product_bytes}}},
    {.name = "inner-product",
     .flags = OPERATION_MASKED,
     .run = masked_inner_product,
     .buffers = {{"s.0", BUFFER_INPUT, secret_bytes},
                 {"s.1", BUFFER_INPUT, secret_bytes},
                 {"ct", BUFFER_INPUT, ct_bytes},
                 {"v.0", BUFFER_OUTPUT, product_bytes},
                 {"v.1", BUFFER_OUTPUT, product_bytes}}},
};

const operation_group saber_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};
