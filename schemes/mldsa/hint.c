#include "schemes/mldsa/hint.h"

#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/round23.h"

static size_t total_before(const pqlab_mldsa_parameters *p, const uint8_t *hints, size_t row) {
    return row == 0 ? 0 : hints[p->omega + row - 1];
}

bool pqlab_mldsa_append_hints(const pqlab_mldsa_parameters *p, uint8_t *hints, size_t row,
                              const pqlab_mldsa_poly w, const pqlab_mldsa_poly ct0) {
    const bool can_exceed = p->tau << (PQLAB_MLDSA_T0_BITS - 1) >= p->gamma2;
    if (can_exceed && PQLAB_PUBLIC_WORD(REJECTION, pqlab_round23_exceeds(ct0, p->gamma2))) {
        return false;
    }
    if (row == 0) {
        pqlab_wipe(hints, p->omega);
    }
    uint32_t bits[PQLAB_MLDSA_N / 32];
    pqlab_round23_hints(bits, w, ct0, p->gamma2);
    PQLAB_PUBLIC_BYTES(HINT, bits, sizeof bits);
    size_t total = total_before(p, hints, row);
    for (size_t word = 0; word < PQLAB_MLDSA_N / 32; word++) {
        for (uint32_t rest = bits[word]; rest != 0; rest &= rest - 1) {
            if (total >= p->omega) {
                return false;
            }
            hints[total++] = (uint8_t)(32 * word + (size_t)__builtin_ctz(rest));
        }
    }
    hints[p->omega + row] = (uint8_t)total;
    return true;
}

bool pqlab_mldsa_hints_are_well_formed(const pqlab_mldsa_parameters *p, const uint8_t *hints) {
    size_t start = 0;
    for (size_t row = 0; row < p->k; row++) {
        const size_t end = hints[p->omega + row];
        if (end < start || end > p->omega) {
            return false;
        }
        for (size_t i = start + 1; i < end; i++) {
            if (hints[i - 1] >= hints[i]) {
                return false;
            }
        }
        start = end;
    }
    for (size_t i = start; i < p->omega; i++) {
        if (hints[i] != 0) {
            return false;
        }
    }
    return true;
}

void pqlab_mldsa_use_hints(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly w,
                           const uint8_t *hints, size_t row) {
    const int32_t gamma2 = p->gamma2;
    const size_t end = hints[p->omega + row];
    for (size_t i = total_before(p, hints, row); i < end; i++) {
        int32_t *coefficient = w + hints[i];
        const int32_t step = pqlab_round23_low(*coefficient, gamma2) > 0 ? 1 : -1;
        *coefficient = (pqlab_round23_quotient(*coefficient, gamma2) + step) * 2 * gamma2;
    }
}
