#include "masked/gadgets/transfer.h"

#include "kernels/bytes.h"

enum { WORD_BYTES = sizeof(uint32_t) };

static const uint32_t constant_zero = 0;

#ifdef PQLAB_BACKEND_CORTEX_M4

/* The D-bus serves the code region, and the S-bus all memory above it (Cortex-M4 TRM, 2.3.1). */
static bool same_bus(const void *a, const void *b) {
    enum { S_BUS_START = 0x20000000 };
    return ((uintptr_t)a < S_BUS_START) == ((uintptr_t)b < S_BUS_START);
}

/* In assembly, so that no spill comes between an access and its two quiet ones. */
#define LOAD(instruction, value, in, quiet)                                                        \
    do {                                                                                           \
        uint32_t unused;                                                                           \
        __asm__ volatile("ldr %1, [%3]\n\t" instruction " %0, [%2]\n\tldr %1, [%3]"                \
                         : "=&r"(value), "=&r"(unused)                                             \
                         : "r"(in), "r"(quiet)                                                     \
                         : "memory");                                                              \
    } while (0)
#define STORE(instruction, value, out, quiet)                                                      \
    __asm__ volatile("str %3, [%2]\n\t" instruction " %0, [%1]\n\tstr %3, [%2]"                    \
                     :                                                                             \
                     : "r"(value), "r"(out), "r"(quiet), "r"(0)                                    \
                     : "memory")

#define LOAD_WORD(value, in, quiet) LOAD("ldr", value, in, quiet)
#define LOAD_BYTE(value, in, quiet) LOAD("ldrb", value, in, quiet)
#define STORE_WORD(value, out, quiet) STORE("str", value, out, quiet)
#define STORE_BYTE(value, out, quiet) STORE("strb", value, out, quiet)

#else

/* C cannot name a bus, so the portable twin leaves them be. */
static bool same_bus(const void *a, const void *b) {
    (void)a;
    (void)b;
    return true;
}

#define LOAD_WORD(value, in, quiet) ((value) = pqlab_load32(in) | *(quiet))
#define LOAD_BYTE(value, in, quiet) ((value) = *(in) | *(quiet))
#define STORE_WORD(value, out, quiet) (pqlab_store32(out, value), *(quiet) = 0)
#define STORE_BYTE(value, out, quiet) (*(out) = (uint8_t)(value), *(quiet) = 0)

#endif

/* The quiet word on the bus of `buffer`, or else any. */
static uint32_t *quiet_for_stores(const void *buffer, uint32_t *stacked, uint32_t *spare) {
    return same_bus(buffer, stacked) ? stacked : spare;
}

static const uint32_t *quiet_for_loads(const void *buffer, uint32_t *stacked, uint32_t *spare) {
    const uint32_t *quiet = quiet_for_stores(buffer, stacked, spare);
    return same_bus(buffer, quiet) ? quiet : &constant_zero;
}

static bool can_move(const uint8_t *share0, const uint8_t *share1, size_t length,
                     const uint32_t *quiet) {
    const uintptr_t a = (uintptr_t)share0;
    const uintptr_t b = (uintptr_t)share1;
    return share0 && share1 && (a < b ? b - a : a - b) >= length &&
           (length >= PQLAB_TRANSFER_LEAST_BYTES || same_bus(share0, quiet) ||
            !same_bus(share0, share1));
}

bool pqlab_masked_can_read(const uint8_t *in0, const uint8_t *in1, size_t length, uint32_t *spare) {
    uint32_t stacked = 0;
    return length == 0 || can_move(in0, in1, length, quiet_for_loads(in0, &stacked, spare));
}

bool pqlab_masked_can_write(const uint8_t *out0, const uint8_t *out1, size_t length,
                            uint32_t *spare) {
    uint32_t stacked = 0;
    return length == 0 || can_move(out0, out1, length, quiet_for_stores(out0, &stacked, spare));
}

static inline bool is_whole_word(const uint8_t *at, size_t left) {
    return (uintptr_t)at % WORD_BYTES == 0 && left >= WORD_BYTES;
}

/* `out` may be `mask`. */
PQLAB_PHASE void read_share(uint8_t *out, const uint8_t *mask, const uint8_t *in, size_t length,
                            const uint32_t *quiet) {
    for (size_t i = 0; i < length;) {
        uint32_t value;
        if (is_whole_word(in + i, length - i)) {
            LOAD_WORD(value, in + i, quiet);
            pqlab_store32(out + i, value ^ pqlab_load32(mask + i));
            i += WORD_BYTES;
        } else {
            LOAD_BYTE(value, in + i, quiet);
            out[i] = (uint8_t)(value ^ mask[i]);
            i++;
        }
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes through both */
PQLAB_PHASE void write_share(uint8_t *out, const uint8_t *in, size_t length, uint32_t *quiet) {
    for (size_t i = 0; i < length;) {
        if (is_whole_word(out + i, length - i)) {
            STORE_WORD(pqlab_load32(in + i), out + i, quiet);
            i += WORD_BYTES;
        } else {
            STORE_BYTE(in[i], out + i, quiet);
            i++;
        }
    }
}

PQLAB_PHASE void touch(const uint8_t *in) {
    (void)*(const volatile uint8_t *)in;
}

pqlab_status pqlab_masked_read(pqlab_masked_piece *piece, const uint8_t *in0, const uint8_t *in1,
                               size_t length, uint32_t *spare, const pqlab_random *masks) {
    const size_t blocks = (length + PQLAB_MASK_BLOCK_BYTES - 1) / PQLAB_MASK_BLOCK_BYTES;
    uint8_t *mask = piece->share[0];
    PQLAB_TRY(pqlab_masked_draw(mask, blocks * PQLAB_MASK_BLOCK_BYTES, masks));
    uint32_t stacked = 0;
    if (in1) {
        const uint32_t *quiet1 = quiet_for_loads(in1, &stacked, spare);
        PQLAB_RUN(read_share(piece->share[1], mask, in1, length, quiet1));
    } else {
        pqlab_masked_copy(piece->share[1], mask, length);
    }
    const uint32_t *quiet0 = quiet_for_loads(in0, &stacked, spare);
    PQLAB_RUN(read_share(piece->share[0], mask, in0, length, quiet0));
    if (in1 && same_bus(in0, in1) && !same_bus(in0, quiet0)) {
        PQLAB_RUN(touch(in1));
    }
    return PQLAB_OK;
}

void pqlab_masked_write(uint8_t *out0, uint8_t *out1, const pqlab_masked_piece *piece,
                        size_t length, uint32_t *spare) {
    uint32_t stacked = 0;
    uint32_t *quiet0 = quiet_for_stores(out0, &stacked, spare);
    uint32_t *quiet1 = quiet_for_stores(out1, &stacked, spare);
    PQLAB_RUN(write_share(out1, piece->share[1], length, quiet1));
    PQLAB_RUN(write_share(out0, piece->share[0], length, quiet0));
    if (same_bus(out0, out1) && !same_bus(out0, quiet0)) {
        PQLAB_RUN(write_share(out1, piece->share[1], 1, quiet1));
    }
}
