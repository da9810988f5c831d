/* Runs each operation twice, with other secrets, and prints in how many bytes the stack and the
 * vector registers then differ. The last line is a control, which leaves a secret behind. */
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include <pqlab/pqlab.h>

typedef struct {
    uint8_t vectors[32 * 16];
    uint8_t stack[128 * 1024];
} remains;

static remains now __attribute__((aligned(16))), before;
static uint8_t public_key[4096], secret_key[8192], output[8192], shared[32];
static uint8_t secret_keys[2][sizeof secret_key];
static uint8_t seed;
static uint32_t stream;
static uint8_t first_coins; /* Saber's matrix is public, and comes from its first coins alone */
static const pqlab_kem *kem;
static const pqlab_sig *sig;
static pqlab_status (*operation)(void);
static pqlab_status status;

static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    for (size_t i = 0; i < length; i++) {
        stream = stream * 1664525 + 1013904223;
        out[i] = first_coins ? 0 : (uint8_t)(stream >> 24);
    }
    first_coins = 0;
    return 0;
}

static const pqlab_random coins = {fill, NULL};

static pqlab_status kem_keygen(void) {
    first_coins = strstr(kem->name, "saber") != NULL;
    return pqlab_kem_keygen(kem, public_key, kem->public_key_bytes, secret_key,
                            kem->secret_key_bytes, &coins);
}

static pqlab_status encaps(void) {
    return pqlab_kem_encaps(kem, output, kem->ciphertext_bytes, shared, public_key,
                            kem->public_key_bytes, &coins);
}

/* The first time it rejects, with the first key, and the second it accepts. */
static pqlab_status decaps(void) {
    return pqlab_kem_decaps(kem, shared, output, kem->ciphertext_bytes, secret_key,
                            kem->secret_key_bytes);
}

static pqlab_status sig_keygen(void) {
    return pqlab_sig_keygen(sig, public_key, sig->public_key_bytes, secret_key,
                            sig->secret_key_bytes, &coins);
}

static pqlab_status sign(void) {
    secret_key[32] = seed; /* K, from which every mask comes */
    return pqlab_sig_sign(sig, output, sig->signature_bytes, NULL, 0, NULL, 0, secret_key,
                          sig->secret_key_bytes, &coins);
}

static pqlab_status control(void) {
    volatile uint8_t copy = seed;
    return copy ? PQLAB_OK : PQLAB_ERROR_ARGUMENT;
}

static void run(void) {
    __asm__ volatile(".irp n, "
                     "0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "movi v\\n\\().16b, #0\n.endr" ::
                         : "memory");
    status = operation();
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "str q\\n, [%0, #16 * \\n]\n.endr"
                     :
                     : "r"(now.vectors)
                     : "memory");
}

/* Saber leaves the transform of its public key behind, so both its keys get the second one. */
static void choose_key(void) {
    memcpy(secret_key, secret_keys[seed - 1], sizeof secret_key);
    if (strstr(kem->name, "saber") != NULL) {
        const size_t start = kem->secret_key_bytes - 64 - kem->public_key_bytes;
        memcpy(secret_key + start, secret_keys[1] + start, kem->public_key_bytes);
    }
}

static ucontext_t start, worker, caller;

static void observe(const char *scheme, const char *name, pqlab_status (*function)(void)) {
    operation = function;
    for (seed = 1; seed <= 2; seed++) {
        before = now;
        stream = seed;
        if (function == decaps) {
            choose_key();
        }
        memset(&now, 0xa5, sizeof now);
        worker = start;
        worker.uc_stack = (stack_t){.ss_sp = now.stack, .ss_size = sizeof now.stack};
        worker.uc_link = &caller;
        makecontext(&worker, run, 0);
        swapcontext(&caller, &worker);
        if (function == kem_keygen) {
            memcpy(secret_keys[seed - 1], secret_key, sizeof secret_key);
        }
    }
    size_t differing = 0;
    for (size_t i = 0; i < sizeof now; i++) {
        differing += ((const uint8_t *)&now)[i] != ((const uint8_t *)&before)[i];
    }
    printf("%s.%s %d %zu\n", scheme, name, status, differing);
}

int main(void) {
    getcontext(&start);
    for (size_t i = 0; (kem = pqlab_kem_at(i)) != NULL; i++) {
        observe(kem->name, "keygen", kem_keygen);
        observe(kem->name, "encaps", encaps);
        observe(kem->name, "decaps", decaps);
    }
    for (size_t i = 0; (sig = pqlab_sig_at(i)) != NULL; i++) {
        observe(sig->name, "keygen", sig_keygen);
        observe(sig->name, "sign", sign);
    }
    observe("none", "control", control);
    return 0;
}
