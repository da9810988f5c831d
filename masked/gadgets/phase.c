#include "masked/gadgets/phase.h"

#include "kernels/bytes.h"
#include "kernels/inputs.h"

enum { MOST_BYTES = 512 };

PQLAB_PHASE void copy(uint8_t *out, const uint8_t *in, size_t length) {
    pqlab_copy(out, in, length);
}

void pqlab_masked_copy(void *out, const void *in, size_t length) {
    for (size_t done = 0; done < length; done += MOST_BYTES) {
        const size_t part = length - done < MOST_BYTES ? length - done : MOST_BYTES;
        pqlab_forget_addresses();
        PQLAB_RUN(copy((uint8_t *)out + done, (const uint8_t *)in + done, part));
    }
}

__attribute__((noinline)) void pqlab_masked_copy_from(void *out, const pqlab_input_address *key,
                                                      size_t offset, size_t length) {
    pqlab_masked_copy(out, *key + offset, length);
    __asm__ volatile(""); /* a skipped tail call would run on with that address at hand */
}
