/* The names by which Clang calls memcpy and memset. A C library has them. */
#include <stddef.h>

void *memcpy(void *out, const void *in, size_t length);
void *memset(void *out, int value, size_t length);

#define COPY(name)                                                                                 \
    void name(void *out, const void *in, size_t length) {                                          \
        memcpy(out, in, length);                                                                   \
    }
#define CLEAR(name)                                                                                \
    void name(void *out, size_t length) {                                                          \
        memset(out, 0, length);                                                                    \
    }

COPY(__aeabi_memcpy)
COPY(__aeabi_memcpy4)
COPY(__aeabi_memcpy8)
CLEAR(__aeabi_memclr)
CLEAR(__aeabi_memclr4)
CLEAR(__aeabi_memclr8)
