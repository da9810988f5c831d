/* The audit: books that key generation and encapsulation must balance before they may succeed.
 *
 * Whatever makes a seed, a stream or a polynomial credits it, and whatever uses it debits what it
 * really found. An entry is a checksum and a length. So a step that was skipped, cut short or
 * handed the wrong buffer leaves the books unbalanced. masked/README.md has the reasoning.
 *
 * The books travel with `masks`. Under a source that pqlab_audit_start did not make, as in
 * decapsulation, every entry does nothing.
 *
 * What may leak: lengths, whether the books balance, and anything at second order.
 * What may alias: nothing. Lengths are multiples of 32, and shares start on a word.
 */
#ifndef PQLAB_MASKED_GADGETS_AUDIT_H
#define PQLAB_MASKED_GADGETS_AUDIT_H

#include <pqlab/masked_kem.h>

#include "masked/gadgets/poly.h"
#include "masked/gadgets/sha3.h"

enum { PQLAB_AUDIT_GLIMPSE_WORDS = 16, PQLAB_AUDIT_STATE_WORDS = 4 };

typedef struct {
    pqlab_mask_watch watch;
    uint32_t open;      /* bytes and steps that are credited and not yet debited; public */
    uint32_t published; /* the checksum of public values */
    uint32_t secret[2]; /* shares of the checksum of Boolean-shared values */
    uint32_t glimpses;  /* the sum of the checksums of polynomials' share 0 */
    uint32_t flaws;
    uint32_t mark[PQLAB_AUDIT_GLIMPSE_WORDS];
    uint32_t
        state[PQLAB_AUDIT_STATE_WORDS]; /* how share 0 of the running hash began its last block */
    const pqlab_masked_sponge *sponge;  /* that hash */
    bool has_nonces;
} pqlab_audit;

/* The operation then draws from `audit->watch.masks`. False if it cannot hold interrupts off. */
bool pqlab_audit_start(pqlab_audit *audit, const pqlab_random *source);

/* The last entry, after the outputs have been debited. */
void pqlab_audit_close(const pqlab_random *masks);

/* Returns `status` if that is an error, and else PQLAB_ERROR_FAULT unless the books are closed and
 * balance. Wipes the audit, and after any error both outputs. */
pqlab_status pqlab_audit_end(pqlab_audit *audit, pqlab_status status, void *secret_out,
                             size_t secret_bytes, void *public_out, size_t public_bytes);

/* A public amount. All of them must add up to zero. */
void pqlab_audit_count(const pqlab_random *masks, uint32_t amount);

/* Boolean shares. They may be copied, shared afresh, split or joined between the two entries. */
void pqlab_audit_credit(const pqlab_random *masks, const void *share0, const void *share1,
                        size_t bytes);
void pqlab_audit_debit(const pqlab_random *masks, const void *share0, const void *share1,
                       size_t bytes);

/* A public result, at any alignment. It must not be all zeros, which outputs are to start with. */
void pqlab_audit_credit_public(const pqlab_random *masks, const uint8_t *value, size_t bytes);
void pqlab_audit_debit_public(const pqlab_random *masks, const uint8_t *value, size_t bytes);

/* Turns a credited seed into one credit for each nonce below `nonces`, which is at most 32. From
 * then on, a hash whose tail has one or two bytes takes the first as such a nonce. */
void pqlab_audit_plan_nonces(const pqlab_random *masks, const pqlab_masked_secret *seed,
                             size_t count, size_t nonces);

/* Debits the `bytes` that a finished sponge holds at its start, and checks that `tail` follows. */
void pqlab_audit_absorbed(const pqlab_random *masks, const pqlab_masked_sponge *sponge,
                          size_t bytes, const uint8_t *tail, size_t tail_bytes);

/* pqlab_masked_sponge_squeeze, which credits what the state held and checks each permutation. */
void pqlab_audit_squeeze(const pqlab_random *masks, pqlab_masked_sponge *sponge, uint8_t *out0,
                         uint8_t *out1, size_t bytes);

/* A polynomial is known by a glimpse: the first 64 bytes of its share 0, in whatever form it is.
 *
 * `mark` remembers a glimpse. `used` does too, and debits it. `made` credits one for each of its
 * `uses`, which may be none. It must be neither zero nor the one that was last remembered. */
void pqlab_audit_mark(const pqlab_random *masks, const void *share0);
void pqlab_audit_used(const pqlab_random *masks, const void *share0);
void pqlab_audit_made(const pqlab_random *masks, const void *share0, size_t uses);

/* As `made`, but it does not look at the mark. */
void pqlab_audit_filled(const pqlab_random *masks, const void *share0, size_t uses);

/* Unpacks share 0 of a polynomial that has been stored, into `scratch`, and debits that. */
void pqlab_audit_stored(const pqlab_random *masks, pqlab_share *scratch, const uint8_t *packed,
                        unsigned width);

#endif
