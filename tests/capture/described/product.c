/* A product whose masks come from a callback. */
#include <pqlab/masked_seed.h>

uint8_t pool[256];

int fill_from_pool(void *context, uint8_t *out, size_t length) {
    size_t *used = context;
    for (size_t i = 0; i < length; i++) {
        out[i] = pool[(*used)++ % sizeof pool];
    }
    return 0;
}
