/* The device's side of a key exchange. */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include <pqlab/status.h>

#include "keys.h"

enum { SESSION_KEY_BYTES = 32, TAG_BYTES = 32 };

/* The session key is the XOR of the two, which the device never computes. */
struct session_key {
    uint32_t share[2][SESSION_KEY_BYTES / 4];
};

struct answer {
    uint8_t tag[TAG_BYTES];                             /* shows that it has the session key */
    uint8_t signature[PQLAB_ML_DSA_65_SIGNATURE_BYTES]; /* of the ciphertext and the tag */
};

__must_check pqlab_status exchange(struct answer *answer, struct session_key *key,
                                   const uint8_t ciphertext[PQLAB_ML_KEM_768_CIPHERTEXT_BYTES],
                                   struct keys *keys);

#endif
