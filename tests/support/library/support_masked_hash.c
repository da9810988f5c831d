/* The calls of pqlab/masked_hash.h with plain arguments. A pqlab_input is a kind and two pointers
 * here, or an entry of a list: four words, which are its kind, two offsets and its length. */
#include <pqlab/masked_hash.h>

enum { MOST_INPUTS = 8 };

static pqlab_input input_at(const uint8_t *data, const uint32_t *list, size_t index) {
    const uint32_t *entry = list + 4 * index;
    return (pqlab_input){(pqlab_input_kind)entry[0],
                         {entry[1] ? data + entry[1] : NULL, entry[2] ? data + entry[2] : NULL},
                         entry[3]};
}

static void inputs_of(pqlab_input *inputs, const uint8_t *data, const uint32_t *list,
                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        inputs[i] = input_at(data, list, i);
    }
}

/* The outputs are at offsets too, and offset 0 stands for null. */
#define OUT(offset) ((offset) ? data + (offset) : NULL)

pqlab_status support_shake256(uint8_t *data, size_t out0, size_t out1, size_t out_bytes,
                              const uint32_t *list, size_t count, const pqlab_random *masks) {
    pqlab_input inputs[MOST_INPUTS];
    inputs_of(inputs, data, list, count);
    return pqlab_masked_shake256(OUT(out0), OUT(out1), out_bytes, inputs, count, masks);
}

/* The list is the key, the message and the customization string. */
pqlab_status support_kmac256(uint8_t *data, size_t out0, size_t out1, size_t out_bytes,
                             const uint32_t *list, size_t count, const pqlab_random *masks) {
    const pqlab_input custom = input_at(data, list, count - 1);
    return pqlab_masked_kmac256(OUT(out0), OUT(out1), out_bytes, input_at(data, list, 0),
                                input_at(data, list, 1), custom.share[0], custom.bytes, masks);
}

/* The list starts with the salt. */
pqlab_status support_one_step_kdf(uint8_t *data, size_t out0, size_t out1, size_t out_bytes,
                                  const uint32_t *list, size_t count, const pqlab_random *masks) {
    pqlab_input inputs[MOST_INPUTS];
    inputs_of(inputs, data, list + 4, count - 1);
    return pqlab_masked_one_step_kdf(OUT(out0), OUT(out1), out_bytes, input_at(data, list, 0),
                                     inputs, count - 1, masks);
}

/* The list is the key and the customization string. */
pqlab_status support_kmac256_start(pqlab_masked_hash_state *hash, size_t out_bytes,
                                   const uint8_t *data, const uint32_t *list,
                                   const pqlab_random *masks) {
    const pqlab_input custom = input_at(data, list, 1);
    return pqlab_masked_kmac256_start(hash, out_bytes, input_at(data, list, 0), custom.share[0],
                                      custom.bytes, masks);
}

pqlab_status support_hash_absorb(pqlab_masked_hash_state *hash, const uint8_t *data,
                                 const uint32_t *list, const pqlab_random *masks) {
    return pqlab_masked_hash_absorb(hash, input_at(data, list, 0), masks);
}

pqlab_status support_hash_squeeze(pqlab_masked_hash_state *hash, uint8_t *data, size_t out0,
                                  size_t out1, size_t bytes) {
    return pqlab_masked_hash_squeeze(hash, OUT(out0), OUT(out1), bytes);
}

#ifndef __arm__
/* The host moves a test's buffers between calls, so the state lies here. */
pqlab_masked_hash_state support_hash;
#endif

void support_hash_copy(pqlab_masked_hash_state *out, const pqlab_masked_hash_state *hash) {
    for (size_t i = 0; i < sizeof hash->opaque / sizeof hash->opaque[0]; i++) {
        out->opaque[i] = ((const volatile uintptr_t *)hash->opaque)[i];
    }
}
