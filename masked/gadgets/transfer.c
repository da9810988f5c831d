#include "masked/gadgets/transfer.h"

#include "kernels/bytes.h"

enum { WORD_BYTES = sizeof(uint32_t) };

static const uint32_t constant_zero = 0;

#ifdef PQLAB_BACKEND_CORTEX_M4

/* The D-bus serves the code region, and the S-bus all memory above it (RM0090, 2.1.2 and 2.1.3). */
static bool same_bus(const void *a, const void *b) {
    enum { S_BUS_START = 0x20000000 };
    return ((uintptr_t)a < S_BUS_START) == ((uintptr_t)b < S_BUS_START);
}

/* In assembly, so that no spill comes between an access and the quiet ones around it. */
#define QUIET_LOADS "ldr %1, [%3]\n\tldr %1, [%4]\n\tldr %1, [%5]\n\t"
#define LOAD(instruction, value, in, stacked, spare)                                               \
    do {                                                                                           \
        uint32_t unused;                                                                           \
        __asm__ volatile(QUIET_LOADS instruction " %0, [%2]\n\t" QUIET_LOADS                       \
                         : "=&r"(value), "=&r"(unused)                                             \
                         : "r"(in), "r"(stacked), "r"(spare), "r"(&constant_zero)                  \
                         : "memory");                                                              \
    } while (0)

#define QUIET_STORES "str %4, [%2]\n\tstr %4, [%3]\n\t"
#define STORE(instruction, value, out, stacked, spare)                                             \
    __asm__ volatile(QUIET_STORES instruction " %0, [%1]\n\t" QUIET_STORES                         \
                     :                                                                             \
                     : "r"(value), "r"(out), "r"(stacked), "r"(spare), "r"(0)                      \
                     : "memory")

#define LOAD_WORD(...) LOAD("ldr", __VA_ARGS__)
#define LOAD_BYTE(...) LOAD("ldrb", __VA_ARGS__)
#define STORE_WORD(...) STORE("str", __VA_ARGS__)
#define STORE_BYTE(...) STORE("strb", __VA_ARGS__)

#else

/* C cannot name a bus, so the portable twin leaves them be. */
static bool same_bus(const void *a, const void *b) {
    (void)a;
    (void)b;
    return true;
}

#define LOAD_WORD(value, in, stacked, spare)                                                       \
    ((value) = pqlab_load32(in), (void)(stacked), (void)(spare))
#define LOAD_BYTE(value, in, stacked, spare) ((value) = *(in), (void)(stacked), (void)(spare))
#define STORE_WORD(value, out, stacked, spare)                                                     \
    (pqlab_store32(out, value), *(stacked) = *(spare) = 0)
#define STORE_BYTE(value, out, stacked, spare) (*(out) = (value), *(stacked) = *(spare) = 0)

#endif

static bool can_move(const uint8_t *share0, const uint8_t *share1, size_t length,
                     const uint32_t *spare, bool is_load) {
    const uintptr_t a = (uintptr_t)share0;
    const uintptr_t b = (uintptr_t)share1;
    const bool has_quiet_word = same_bus(share0, __builtin_frame_address(0)) ||
                                same_bus(share0, spare) ||
                                (is_load && same_bus(share0, &constant_zero));
    return share0 && share1 && (a < b ? b - a : a - b) >= length &&
           (length >= PQLAB_TRANSFER_LEAST_BYTES || has_quiet_word || !same_bus(share0, share1));
}

bool pqlab_masked_can_read(const uint8_t *in0, const uint8_t *in1, size_t length, uint32_t *spare) {
    return length == 0 || can_move(in0, in1, length, spare, true);
}

bool pqlab_masked_can_write(const uint8_t *out0, const uint8_t *out1, size_t length,
                            uint32_t *spare) {
    return length == 0 || can_move(out0, out1, length, spare, false);
}

static inline bool is_whole_word(const uint8_t *at, size_t left) {
    return (uintptr_t)at % WORD_BYTES == 0 && left >= WORD_BYTES;
}

/* `out` may be `mask`. */
PQLAB_PHASE void read_share(uint8_t *out, const uint8_t *mask, const uint8_t *in, size_t length,
                            const uint32_t *spare) {
    uint32_t stacked = 0;
    for (size_t i = 0; i < length;) {
        uint32_t value;
        if (is_whole_word(in + i, length - i)) {
            LOAD_WORD(value, in + i, &stacked, spare);
            pqlab_store32(out + i, value ^ pqlab_load32(mask + i));
            i += WORD_BYTES;
        } else {
            LOAD_BYTE(value, in + i, &stacked, spare);
            out[i] = (uint8_t)(value ^ mask[i]);
            i++;
        }
    }
}

PQLAB_PHASE void touch(const uint8_t *in, const uint32_t *spare) {
    uint32_t stacked = 0;
    uint32_t value;
    LOAD_BYTE(value, in, &stacked, spare);
    (void)value;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes through both */
PQLAB_PHASE void write_share(uint8_t *out, const uint8_t *in, size_t length, uint32_t *spare) {
    uint32_t stacked = 0;
    for (size_t i = 0; i < length;) {
        if (is_whole_word(out + i, length - i)) {
            STORE_WORD(pqlab_load32(in + i), out + i, &stacked, spare);
            i += WORD_BYTES;
        } else {
            STORE_BYTE(in[i], out + i, &stacked, spare);
            i++;
        }
    }
}

pqlab_status pqlab_masked_read(pqlab_masked_piece *piece, const uint8_t *in0, const uint8_t *in1,
                               size_t length, const uint32_t *spare, const pqlab_random *masks) {
    const size_t blocks = (length + PQLAB_MASK_BLOCK_BYTES - 1) / PQLAB_MASK_BLOCK_BYTES;
    uint8_t *mask = piece->share[0];
    PQLAB_TRY(pqlab_masked_draw(mask, blocks * PQLAB_MASK_BLOCK_BYTES, masks));
    if (in1) {
        PQLAB_RUN(read_share(piece->share[1], mask, in1, length, spare));
    } else {
        pqlab_masked_copy(piece->share[1], mask, length);
    }
    PQLAB_RUN(read_share(piece->share[0], mask, in0, length, spare));
    if (in1) {
        PQLAB_RUN(touch(in1, spare));
    }
    return PQLAB_OK;
}

void pqlab_masked_write(uint8_t *out0, uint8_t *out1, const pqlab_masked_piece *piece,
                        size_t length, uint32_t *spare) {
    PQLAB_RUN(write_share(out1, piece->share[1], length, spare));
    PQLAB_RUN(write_share(out0, piece->share[0], length, spare));
    PQLAB_RUN(write_share(out1, piece->share[1], 1, spare));
}
