/* KMAC256 (SP 800-185, section 4.3), and the KDF of SP 800-56C r2 that is made of it. */
#include "masked/hash/state.h"

enum { RATE = PQLAB_SHAKE256_RATE, CSHAKE_SUFFIX = 0x04, ENCODED_BYTES = 10 };

_Static_assert(sizeof(((pqlab_running_hash *)0)->trailer) == ENCODED_BYTES, "right_encode fits");

/* Writes 8 * `bytes` in as few bytes as it needs, the highest first, and returns how many. */
static uint8_t encode_bits(uint8_t *out, size_t bytes) {
    uint8_t count = 1;
    for (size_t high = bytes >> 5; high > 0; high >>= 8) {
        count++;
    }
    out[count - 1] = (uint8_t)(bytes << 3);
    for (size_t i = count - 1, high = bytes >> 5; i > 0; i--, high >>= 8) {
        out[i - 1] = (uint8_t)high;
    }
    return count;
}

/* left_encode and right_encode of that number of bits. They return their length. */
static uint8_t left_encode(uint8_t out[ENCODED_BYTES], size_t bytes) {
    out[0] = encode_bits(out + 1, bytes);
    return (uint8_t)(out[0] + 1);
}

static uint8_t right_encode(uint8_t out[ENCODED_BYTES], size_t bytes) {
    const uint8_t count = encode_bits(out, bytes);
    out[count] = count;
    return (uint8_t)(count + 1);
}

/* What bytepad starts with: left_encode of the rate. */
static const uint8_t padding_start[] = {1, RATE};

static void encode_string(pqlab_sponge *plain, const void *string, size_t bytes) {
    uint8_t length[ENCODED_BYTES];
    pqlab_sponge_absorb(plain, length, left_encode(length, bytes));
    pqlab_sponge_absorb(plain, string, bytes);
}

/* The zeros that end a bytepad change nothing, but fill the block. */
static void end_padding(pqlab_sponge *plain) {
    if (plain->position > 0) {
        pqlab_keccak_f1600(plain->state);
        plain->position = 0;
    }
}

/* The blocks before the first secret are public, and so take the unmasked permutation. Not inlined,
 * so that its sponge does not add to the masked steps' stack. */
__attribute__((noinline)) static void absorb_public_blocks(pqlab_masked_sponge *sponge,
                                                           const pqlab_input *key,
                                                           const void *custom,
                                                           size_t custom_bytes) {
    pqlab_sponge plain;
    PQLAB_STAGE(HASH);
    pqlab_sponge_init(&plain, RATE);
    pqlab_sponge_absorb(&plain, padding_start, sizeof padding_start);
    encode_string(&plain, "KMAC", 4);
    encode_string(&plain, custom, custom_bytes);
    end_padding(&plain);
    if (key->kind == PQLAB_INPUT_PUBLIC) {
        pqlab_sponge_absorb(&plain, padding_start, sizeof padding_start);
        encode_string(&plain, key->share[0], key->bytes);
        end_padding(&plain);
    }
    pqlab_masked_keccak_add_public(&sponge->state, plain.state);
}

static pqlab_status absorb_secret_key(pqlab_masked_hash_state *hash, const pqlab_input *key,
                                      const pqlab_random *masks) {
    pqlab_masked_sponge *sponge = &pqlab_running(hash)->sponge;
    uint8_t length[ENCODED_BYTES];
    pqlab_masked_sponge_absorb_public(sponge, padding_start, sizeof padding_start);
    pqlab_masked_sponge_absorb_public(sponge, length, left_encode(length, key->bytes));
    PQLAB_TRY(pqlab_masked_hash_absorb(hash, *key, masks));
    pqlab_masked_sponge_end_block(sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_kmac256_start(pqlab_masked_hash_state *hash, size_t out_bytes,
                                        pqlab_input key, const void *custom, size_t custom_bytes,
                                        const pqlab_random *masks) {
    if (!hash || out_bytes == 0 || !pqlab_masked_hash_takes(hash, &key) ||
        (!custom && custom_bytes > 0)) {
        return pqlab_masked_hash_outcome(hash, PQLAB_ERROR_ARGUMENT);
    }
    PQLAB_TRY(pqlab_masked_shake256_start(hash, masks));
    pqlab_running_hash *running = pqlab_running(hash);
    running->output_left = out_bytes;
    running->trailer_bytes = right_encode(running->trailer, out_bytes);
    running->suffix = CSHAKE_SUFFIX;
    absorb_public_blocks(&running->sponge, &key, custom, custom_bytes);
    return key.kind == PQLAB_INPUT_PUBLIC ? PQLAB_OK : absorb_secret_key(hash, &key, masks);
}

pqlab_status pqlab_masked_kmac256(void *out0, void *out1, size_t out_bytes, pqlab_input key,
                                  pqlab_input message, const void *custom, size_t custom_bytes,
                                  const pqlab_random *masks) {
    pqlab_masked_hash_state hash;
    if (!pqlab_masked_hash_can_derive(&hash, out0, out1, out_bytes, &message, 1)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        pqlab_masked_kmac256_start(&hash, out_bytes, key, custom, custom_bytes, masks);
    return pqlab_masked_hash_derive(&hash, status, out0, out1, out_bytes, &message, 1, masks);
}

pqlab_status pqlab_masked_one_step_kdf(void *out0, void *out1, size_t out_bytes, pqlab_input salt,
                                       const pqlab_input *inputs, size_t count,
                                       const pqlab_random *masks) {
    static const uint8_t default_salt[132] = {0};
    /* One call of KMAC gives all the output, so the counter stays 1. */
    static const uint8_t counter[] = {0, 0, 0, 1};
    pqlab_masked_hash_state hash;
    if (count == 0 || !pqlab_masked_hash_takes(&hash, &salt) ||
        !pqlab_masked_hash_can_derive(&hash, out0, out1, out_bytes, inputs, count)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    if (salt.bytes == 0) {
        salt = pqlab_input_public(default_salt, sizeof default_salt);
    }
    pqlab_status status = pqlab_masked_kmac256_start(&hash, out_bytes, salt, "KDF", 3, masks);
    if (status == PQLAB_OK) {
        status =
            pqlab_masked_hash_absorb(&hash, pqlab_input_public(counter, sizeof counter), masks);
    }
    return pqlab_masked_hash_derive(&hash, status, out0, out1, out_bytes, inputs, count, masks);
}
