/* A log of what some of the library's calls are given and give. The linker's --wrap sends those
 * calls here. A record is its kind, its length and its bytes. */
#include "masked/backend.h"

#ifdef PQLAB_BACKEND_CORTEX_M4
#include "kernels/bytes.h"
#include "masked/gadgets/lift.h"
#include "masked/gadgets/release.h"
#include "masked/gadgets/sha3.h"
#include "masked/gadgets/widen.h"

/* A release's kind is its tag. */
enum { ABSORBED = 100, WIDENED, LIFTED, SHARE_BYTES = 32 };

static uint8_t *end;

/* Null stops the log. Returns where the last one ended. */
uint8_t *support_log_to(uint8_t *start) {
    uint8_t *before = end;
    end = start;
    return before;
}

static void record(uint32_t kind, const void *first, const void *second, size_t length) {
    if (end) {
        const size_t second_length = second ? length : 0;
        pqlab_store32(end, kind);
        pqlab_store32(end + 4, (uint32_t)(length + second_length));
        pqlab_copy(end + 8, first, length);
        pqlab_copy(end + 8 + length, second, second_length);
        end += 8 + length + second_length;
    }
}

/* The names are the linker's. */
#define REAL(name) extern __typeof__(name) real_##name __asm__("__real_" #name)
#define WRAPPER(name) extern __typeof__(name) wrap_##name __asm__("__wrap_" #name)

REAL(pqlab_masked_release);
WRAPPER(pqlab_masked_release);
pqlab_status wrap_pqlab_masked_release(pqlab_release tag, void *out, void *share0, void *share1,
                                       size_t length, uint32_t modulus, const pqlab_random *masks) {
    const pqlab_status status =
        real_pqlab_masked_release(tag, out, share0, share1, length, modulus, masks);
    record(tag, out, NULL, length);
    return status;
}

REAL(pqlab_masked_sponge_absorb);
WRAPPER(pqlab_masked_sponge_absorb);
void wrap_pqlab_masked_sponge_absorb(pqlab_masked_sponge *sponge, const uint8_t *in0,
                                     const uint8_t *in1, size_t length) {
    record(ABSORBED, in0, in1, length);
    real_pqlab_masked_sponge_absorb(sponge, in0, in1, length);
}

REAL(pqlab_masked_widen);
WRAPPER(pqlab_masked_widen);
pqlab_status wrap_pqlab_masked_widen(pqlab_masked_wide out, const uint8_t *in0, const uint8_t *in1,
                                     unsigned width, const pqlab_random *masks) {
    record(WIDENED, in0, in1, SHARE_BYTES);
    return real_pqlab_masked_widen(out, in0, in1, width, masks);
}

REAL(pqlab_masked_lift);
WRAPPER(pqlab_masked_lift);
pqlab_status wrap_pqlab_masked_lift(pqlab_masked_poly *poly, uint32_t factor, uint32_t offset,
                                    uint32_t modulus, const pqlab_random *masks) {
    record(LIFTED, &factor, NULL, sizeof factor);
    return real_pqlab_masked_lift(poly, factor, offset, modulus, masks);
}

#endif
