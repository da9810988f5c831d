/* Linked with the library on the host and on the Cortex-M4, so that tests drive both alike. */
#include <pqlab/lab.h>
#include <pqlab/pqlab.h>

#include "kernels/sha3.h"

typedef uintptr_t word;
typedef word (*any_function)(word, word, word, word, word, word, word, word, word, word, word);

/* Calls request[0] with the eleven arguments after it. */
word support_call(const word *request) {
    const word *a = request + 1;
    return ((any_function)request[0])(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                      a[10]);
}

/* A random source that serves given bytes and notes each request. */
typedef struct {
    uint32_t failing_call; /* counted from 1; it still writes its bytes */
    uint32_t calls;
    uint32_t used;
    uint32_t lengths[4];
    uint8_t coins[];
} tape;

static int play(void *context, uint8_t *out, size_t length) {
    tape *source = context;
    for (size_t i = 0; i < length; i++) {
        out[i] = source->coins[source->used++];
    }
    source->lengths[source->calls++] = (uint32_t)length;
    return source->calls == source->failing_call ? -1 : 0;
}

/* A null tape stands for a source without a function. */
pqlab_status support_keygen(const pqlab_kem *kem, uint8_t *public_key, size_t public_key_bytes,
                            uint8_t *secret_key, size_t secret_key_bytes, tape *source) {
    const pqlab_random random = {source ? play : NULL, source};
    return pqlab_kem_keygen(kem, public_key, public_key_bytes, secret_key, secret_key_bytes,
                            &random);
}

pqlab_status support_encaps(const pqlab_kem *kem, uint8_t *ciphertext, size_t ciphertext_bytes,
                            uint8_t *shared_secret, const uint8_t *public_key,
                            size_t public_key_bytes, tape *source) {
    const pqlab_random random = {source ? play : NULL, source};
    return pqlab_kem_encaps(kem, ciphertext, ciphertext_bytes, shared_secret, public_key,
                            public_key_bytes, &random);
}

/* The index of the named set in the library's table, or 255; its five sizes go to `sizes`. */
uint32_t support_describe(const char *name, uint32_t *sizes) {
    const pqlab_kem *kem = pqlab_kem_find(name);
    for (uint32_t i = 0; pqlab_kem_at(i); i++) {
        if (kem && pqlab_kem_at(i) == kem) {
            sizes[0] = (uint32_t)kem->public_key_bytes;
            sizes[1] = (uint32_t)kem->secret_key_bytes;
            sizes[2] = (uint32_t)kem->ciphertext_bytes;
            sizes[3] = (uint32_t)kem->keygen_random_bytes;
            sizes[4] = (uint32_t)kem->encaps_random_bytes;
            return i;
        }
    }
    return 255;
}

/* SHAKE128 from `length` bytes to as many, both moved `piece` bytes at a time. */
void support_shake128_in_pieces(uint8_t *out, const uint8_t *in, size_t length, size_t piece) {
    pqlab_sponge sponge;
    pqlab_sponge_init(&sponge, PQLAB_SHAKE128_RATE);
    for (size_t done = 0; done < length; done += piece) {
        pqlab_sponge_absorb(&sponge, in + done, piece < length - done ? piece : length - done);
    }
    pqlab_sponge_finish(&sponge, PQLAB_SHAKE_SUFFIX);
    for (size_t done = 0; done < length; done += piece) {
        pqlab_sponge_squeeze(&sponge, out + done, piece < length - done ? piece : length - done);
    }
}

/* The control of the test for residue: it leaves four bytes of `secret` on the stack. */
void support_leave_residue(const uint8_t *secret) {
    volatile uint8_t copy[4];
    for (size_t i = 0; i < sizeof copy; i++) {
        copy[i] = secret[i];
    }
}

#ifdef PQLAB_BACKEND_CORTEX_M4
void support_read_fpu(uint32_t out[32]) {
    __asm__ volatile("vstm %0, {s0-s31}" : : "r"(out) : "memory");
}
#endif

#ifdef PQLAB_LAB
void pqlab_lab_stage(pqlab_stage stage) {
    (void)stage;
}
#endif
