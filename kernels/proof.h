/* A success that must be computed, so that no single skipped instruction can fake it.
 *
 * A proof is two words, and holds when both are zero. They start as something else, and only the
 * last step of the work settles them, so a call that is skipped or returns early proves nothing.
 * Each test is made twice and spoils one word each time. The words are volatile: a compiler can
 * neither merge the two tests nor know their result.
 *
 * What may leak: everything. What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_PROOF_H
#define PQLAB_KERNELS_PROOF_H

#include <pqlab/status.h>

#include <stdbool.h>

#include "kernels/ct.h"

typedef struct {
    volatile uint32_t owed[2];
} pqlab_proof;

#define PQLAB_PROOF_STEP static inline __attribute__((always_inline))

/* It is even, so it never cancels the mark of a flaw. */
PQLAB_PROOF_STEP uint32_t pqlab_proof_debt(const void *subject) {
    return (uint32_t)(uintptr_t)subject << 1 ^ 0xA6A6A6A6;
}

/* `subject` is what the work is about. Work that was handed another pointer settles nothing. */
PQLAB_PROOF_STEP void pqlab_proof_start(pqlab_proof *proof, const void *subject) {
    proof->owed[0] = pqlab_proof_debt(subject);
    proof->owed[1] = pqlab_proof_debt(subject);
}

/* Spoils word 0 or 1 for good, unless `flaw` is zero. */
PQLAB_PROOF_STEP void pqlab_proof_refute(pqlab_proof *proof, size_t word, uint32_t flaw) {
    proof->owed[word] |= (uint32_t)(flaw != 0);
}

/* For leaving early. Nothing may rely on that. */
PQLAB_PROOF_STEP bool pqlab_proof_is_refuted(const pqlab_proof *proof) {
    return proof->owed[0] & 1;
}

PQLAB_PROOF_STEP bool pqlab_proof_holds(const pqlab_proof *proof) {
    const uint32_t first = proof->owed[0];
    return (first | proof->owed[1]) == 0;
}

/* The last test of a word. */
PQLAB_PROOF_STEP void pqlab_proof_settle(pqlab_proof *proof, size_t word, const void *subject,
                                         uint32_t flaw) {
    proof->owed[word] = (proof->owed[word] ^ pqlab_proof_debt(subject)) | (uint32_t)(flaw != 0);
}

/* A function's last instruction: it joins two statuses, one of which is in the result's register
 * already. */
PQLAB_PROOF_STEP pqlab_status pqlab_proof_join(uint32_t first, uint32_t second) {
#ifdef __thumb__
    register uint32_t status __asm__("r0") = first;
    __asm__ volatile(".syntax unified\n\torrs %0, %1" : "+l"(status) : "l"(second) : "cc");
    return (pqlab_status)status;
#else
    return (pqlab_status)(pqlab_ct_barrier(first) | pqlab_ct_barrier(second));
#endif
}

/* PQLAB_OK if the proof holds, `failure` if neither word is zero, and else PQLAB_ERROR_FAULT. */
PQLAB_PROOF_STEP pqlab_status pqlab_proof_status(const pqlab_proof *proof, pqlab_status failure) {
    const uint32_t first = pqlab_ct_nonzero(proof->owed[0]);
    const uint32_t second = pqlab_ct_nonzero(proof->owed[1]);
    const uint32_t other = (second & failure) | ((first ^ second) & PQLAB_ERROR_FAULT);
    return pqlab_proof_join(first & failure, other);
}

#endif
