/* What GCC expects even of a freestanding program. */
#include "kernels/bytes.h"

void *memcpy(void *restrict out, const void *restrict in, size_t length);
void *memset(void *out, int value, size_t length);

void *memcpy(void *restrict out, const void *restrict in, size_t length) {
    pqlab_copy(out, in, length);
    return out;
}

void *memset(void *out, int value, size_t length) {
    uint8_t *bytes = out;
    for (; length >= 4; length -= 4, bytes += 4) {
        pqlab_store32(bytes, (uint8_t)value * UINT32_C(0x01010101));
    }
    for (size_t i = 0; i < length; i++) {
        bytes[i] = (uint8_t)value;
    }
    return out;
}
