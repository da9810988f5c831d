/* What the calls that probe.py writes take as arguments. */
#include <pqlab/masked_hash.h>

/* In core-coupled RAM, so that all of SRAM is stack. */
typedef struct {
    uint32_t generator;
    _Alignas(8) uint8_t public_key[4096], secret_key[8192], masked_key[8192], sent[8192];
    uint8_t spare[4096], data[2][512], mu[64], digest[64];
    pqlab_masked_secret secret;
    pqlab_sig_hash sig_hash;
    pqlab_masked_hash_state masked_hash;
    pqlab_input input;
} probe_state;

#define STATE (*(probe_state *)0x10000000)

/* Xorshift, which needs no stack of its own. */
static int fill(void *context, uint8_t *out, size_t length) {
    uint32_t *generator = context;
    uint32_t x = *generator;
    for (; length > 0; length--) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        *out++ = (uint8_t)x;
    }
    *generator = x;
    return 0;
}

static const pqlab_random source = {fill, &STATE.generator};

void probe_start(uint32_t input_kind) {
    STATE.generator = 1;
    fill(&STATE.generator, (uint8_t *)STATE.data, sizeof STATE.data);
    STATE.input = (pqlab_input){input_kind, {STATE.data[0], NULL}, 200};
    if (input_kind == PQLAB_INPUT_SHARES) {
        STATE.input.share[1] = STATE.data[1];
    }
}
