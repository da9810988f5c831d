/* Prepares the keys and the first two rounds for aes_rounds.S. scripts/codegen/cortex_m4/aes.py
 * describes the layout. */
#include "kernels/aes.h"

#include "kernels/aes_planes.h"

#ifdef PQLAB_BACKEND_CORTEX_M4

/* Writes eight blocks, from one group of pqlab_aes_early_rounds. */
void pqlab_aes_late_rounds_m4(uint8_t *out, const uint32_t early[8], const uint32_t *keys);

typedef struct {
    pqlab_aes_schedule schedule;
    uint32_t keys[PQLAB_AES_LATE_KEYS][8];
    uint32_t early[4][8];
} secrets;

/* Late key i meets a state that lacks i + 1 ShiftRows. It spoils `columns`. */
static void slice_key(uint32_t planes[8], uint32_t columns[4], size_t i) {
    for (size_t lag = (i + 1) % 4; lag % 4 != 0; lag++) {
        pqlab_aes_shift_rows(columns, 1);
    }
#pragma GCC unroll 4
    for (size_t slot = 0; slot < 4; slot++) {
        planes[2 * slot] = planes[2 * slot + 1] = columns[(slot + 1) % 4];
    }
    pqlab_aes_transpose(planes);
}

/* Not inlined, so that what it spills lies where the caller wipes. */
static __attribute__((noinline)) void stream(uint8_t *out, size_t length, secrets *s) {
    for (size_t i = 0; i < PQLAB_AES_LATE_KEYS; i++) {
        slice_key(s->keys[i], s->schedule.late_keys[i], i);
    }
    for (size_t i = 0; i < length / PQLAB_AES_STRIDE; i++) {
        if (i % 4 == 0) {
            pqlab_aes_early_rounds(s->early, &s->schedule, 8 * i);
        }
        pqlab_aes_late_rounds_m4(out + PQLAB_AES_STRIDE * i, s->early[i % 4], s->keys[0]);
    }
}

void pqlab_aes256_stream_m4(uint8_t out[], size_t length, const uint8_t *key) {
    secrets s;
    pqlab_aes_expand_key(&s.schedule, key);
    stream(out, length, &s);
    pqlab_wipe(&s, sizeof s);
    pqlab_wipe_stack();
}

#endif
