#include "schemes/mldsa/streams.h"

#include "kernels/ct.h"
#include "kernels/keccak_pair.h"
#include "kernels/short23.h"
#include "kernels/uniform23.h"

#if PQLAB_KECCAK_WAYS > 1

enum { N = PQLAB_MLDSA_N };

/* With eta = 0 it takes uniform numbers, or else short ones. */
static size_t accept_block(void *out, size_t done, const uint32_t *state, int32_t eta) {
    int32_t *next = (int32_t *)out + done;
    return eta == 0 ? pqlab_uniform23(next, N - done, state)
                    : pqlab_short23(next, N - done, state, eta);
}

/* Fills two neighbouring polynomials from their sponges. */
static void sample_pair(int32_t *out, pqlab_sponge *first, pqlab_sponge *second, int32_t eta) {
    void *const polys[2] = {out, out + N};
    uint32_t *const states[2] = {first->state, second->state};
    pqlab_keccak_sample_pair(polys, states, N, accept_block, eta);
}

void pqlab_mldsa_expand_a_next(pqlab_sponge *sponge, int32_t *out, const uint8_t *rho, size_t row,
                               size_t first, size_t column, size_t end) {
    if ((column - first) % 2 != 0) {
        return;
    }
    if (column + 1 == end) {
        pqlab_mldsa_expand_a(sponge, out, rho, row, column);
        return;
    }
    pqlab_sponge second;
    pqlab_mldsa_start_matrix(sponge, rho, row, column);
    pqlab_mldsa_start_matrix(&second, rho, row, column + 1);
    sample_pair(out, sponge, &second, 0);
}

void pqlab_mldsa_expand_s_next(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge, int32_t *out,
                               const uint8_t *seed, size_t column) {
    if (column % 2 != 0) {
        return;
    }
    if (column + 1 == p->l) {
        pqlab_mldsa_expand_s(p, sponge, out, seed, column);
        return;
    }
    pqlab_sponge second;
    pqlab_mldsa_start_secret(sponge, seed, column);
    pqlab_mldsa_start_secret(&second, seed, column + 1);
    sample_pair(out, sponge, &second, p->eta);
    pqlab_wipe(&second, sizeof second);
}

void pqlab_mldsa_expand_mask_next(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                  uint8_t *const *y, const uint8_t *seed, size_t attempt,
                                  size_t column) {
    if (column % 2 != 0) {
        return;
    }
    uint8_t *out = *y + column * p->z_bytes;
    pqlab_mldsa_start_secret(sponge, seed, attempt * p->l + column);
    if (column + 1 == p->l) {
        pqlab_sponge_squeeze(sponge, out, p->z_bytes);
        return;
    }
    pqlab_sponge second;
    pqlab_mldsa_start_secret(&second, seed, attempt * p->l + column + 1);
    for (size_t done = 0; done < p->z_bytes; done += PQLAB_SHAKE256_RATE) {
        const size_t left = p->z_bytes - done;
        const size_t lanes = (left < PQLAB_SHAKE256_RATE ? left : PQLAB_SHAKE256_RATE) / 8;
        pqlab_keccak_f1600_pair(sponge->state, second.state);
        pqlab_keccak_extract_lanes(out + done, sponge->state, lanes);
        pqlab_keccak_extract_lanes(out + p->z_bytes + done, second.state, lanes);
    }
    pqlab_wipe(&second, sizeof second);
}

#endif
