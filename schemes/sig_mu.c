/* mu, at once or from a message in pieces. */
#include "schemes/sig_mu.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"

enum { HEAD_BYTES = 2 };

PQLAB_PROOF_STEP void start(const pqlab_sig *sig, pqlab_twin *twin, const uint8_t *key,
                            size_t key_bytes) {
    PQLAB_STAGE(HASH);
    pqlab_twin_start(twin);
    PQLAB_SIG_OPERATION(sig, start_mu)(sig, twin, key, key_bytes == sig->secret_key_bytes);
}

/* Makes M' a way's next input. `head` is room for its first bytes, which Dilithium lacks. */
__attribute__((noinline)) static void describe(const pqlab_sig *sig, pqlab_twin_way *way,
                                               uint8_t head[HEAD_BYTES],
                                               const pqlab_sig_message *message) {
    head[0] = message->identifier.bytes != NULL;
    head[1] = (uint8_t)message->context.length;
    way->piece[0].bytes = head;
    way->piece[0].length = sig->max_context_bytes > 0 ? HEAD_BYTES : 0;
    way->piece[1] = message->context;
    way->piece[2] = message->identifier;
    way->piece[3] = message->content;
}

/* Zero if mu is sound, and so many steps came before. */
PQLAB_PROOF_STEP uint32_t finish(pqlab_twin *twin, uint8_t *mu, uint32_t steps) {
    uint8_t again[PQLAB_SIG_MU_BYTES];
    pqlab_twin_hash(twin);
    pqlab_sponge_squeeze(&twin->way[0].sponge, mu, sizeof again);
    pqlab_sponge_squeeze(&twin->way[1].sponge, again, sizeof again);
    const uint32_t differ = pqlab_twin_differ(mu, again, sizeof again);
    return differ | pqlab_twin_flaws(twin, steps + PQLAB_TWIN_HASH_STEPS);
}

/* Not inlined, so that its sponges have left the stack before the operation starts. */
__attribute__((noinline)) void pqlab_sig_compute_mu(const pqlab_sig *sig,
                                                    pqlab_sig_request *request, const uint8_t *key,
                                                    size_t key_bytes) {
    pqlab_twin twin;
    uint8_t head[2][HEAD_BYTES];
    start(sig, &twin, key, key_bytes);
    describe(sig, &twin.way[0], head[0], &request->way[0]);
    describe(sig, &twin.way[1], head[1], &request->way[1]);
    request->flaws = finish(&twin, request->mu, PQLAB_SIG_START_STEPS);
}

/* The public header cannot name the sponge, so a hash is a copy of one. */
_Static_assert(sizeof(pqlab_sig_hash) == sizeof(pqlab_sponge), "a hash holds a sponge");

/* Absorbs what the ways hold, and stores way 0 if that gives way 1. If not, `hash` is not
 * running. */
PQLAB_PROOF_STEP pqlab_status suspend(pqlab_sig_hash *hash, pqlab_twin *twin, uint32_t steps) {
    pqlab_twin_absorb(twin);
    pqlab_copy((uint8_t *)hash, (const uint8_t *)&twin->way[0].sponge, sizeof *hash);
    const uint32_t differ =
        pqlab_ct_differ((const uint8_t *)hash, (const uint8_t *)&twin->way[1].sponge, sizeof *hash);
    if (differ | pqlab_twin_flaws(twin, steps + PQLAB_TWIN_ABSORB_STEPS)) {
        pqlab_wipe(hash, sizeof *hash);
        return PQLAB_ERROR_FAULT;
    }
    return PQLAB_OK;
}

PQLAB_PROOF_STEP void load(pqlab_twin_way *way, const pqlab_sig_hash *hash) {
    pqlab_copy((uint8_t *)&way->sponge, (const uint8_t *)hash, sizeof *hash);
}

/* False if `hash` is not between a start and a finish. */
PQLAB_PROOF_STEP bool resume(pqlab_twin *twin, const pqlab_sig_hash *hash) {
    const pqlab_sponge *sponge = &twin->way[0].sponge;
    pqlab_twin_start(twin);
    load(&twin->way[0], hash);
    load(&twin->way[1], hash);
    return sponge->rate == PQLAB_SHAKE256_RATE && sponge->position < sponge->rate;
}

pqlab_status pqlab_sig_hash_start(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                  const uint8_t *context, size_t context_bytes, const uint8_t *key,
                                  size_t key_bytes) {
    pqlab_sig_message message[2];
    PQLAB_SIG_MESSAGE(message[0], context, context_bytes, NULL, 0, NULL, 0);
    PQLAB_SIG_MESSAGE(message[1], context, context_bytes, NULL, 0, NULL, 0);
    if (!sig || !hash || !pqlab_sig_is_context(sig, &message[0].context) ||
        !pqlab_sig_is_key(sig, key, key_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_twin twin;
    uint8_t head[2][HEAD_BYTES];
    start(sig, &twin, key, key_bytes);
    describe(sig, &twin.way[0], head[0], &message[0]);
    describe(sig, &twin.way[1], head[1], &message[1]);
    return suspend(hash, &twin, PQLAB_SIG_START_STEPS);
}

pqlab_status pqlab_sig_hash_start_internal(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                           const uint8_t *key, size_t key_bytes) {
    if (!sig || !hash || !pqlab_sig_is_key(sig, key, key_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_twin twin;
    start(sig, &twin, key, key_bytes);
    return suspend(hash, &twin, PQLAB_SIG_START_STEPS);
}

pqlab_status pqlab_sig_hash_update(pqlab_sig_hash *hash, const uint8_t *piece, size_t piece_bytes) {
    pqlab_piece given[2];
    given[0].length = piece_bytes;
    given[1].length = piece_bytes;
    given[0].bytes = piece;
    given[1].bytes = piece;
    pqlab_twin twin;
    if (!hash || !pqlab_sig_is_buffer(piece, given[0].length) || !resume(&twin, hash)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    twin.way[0].piece[0] = given[0];
    twin.way[1].piece[0] = given[1];
    return suspend(hash, &twin, 0);
}

pqlab_status pqlab_sig_hash_finish(pqlab_sig_hash *hash, uint8_t mu[PQLAB_SIG_MU_BYTES]) {
    const uint8_t *const volatile wanted = mu;
    pqlab_twin twin;
    if (!hash || !mu || !resume(&twin, hash)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_wipe(hash, sizeof *hash);
    if (finish(&twin, mu, 0) != 0 || mu != wanted) {
        pqlab_wipe(mu, PQLAB_SIG_MU_BYTES);
        return PQLAB_ERROR_FAULT;
    }
    return PQLAB_OK;
}
