/* SPDX-License-Identifier: Apache-2.0 */
/* Stage markers and replay, compiled in only when PQLAB_LAB is defined.
 *
 * A marker ends the running stage and starts the next; stages do not nest. Markers stand between
 * gadgets and kernels, never inside one, so a lab build runs the same gadget code as any other.
 */
#ifndef PQLAB_LAB_H
#define PQLAB_LAB_H

#include <pqlab/build.h>

#include <stdbool.h>
#include <stddef.h>

/* The stages, which are the named steps of an operation: X(identifier, name). New ones go last. */
#define PQLAB_STAGES(X)                                                                            \
    X(START, "start")                                                                              \
    X(NTT_PUBLIC, "ntt-public")                                                                    \
    X(NTT_SECRET, "ntt-secret")                                                                    \
    X(BASE_MUL, "base-mul")                                                                        \
    X(INVERSE_NTT, "inverse-ntt")                                                                  \
    X(SAMPLE_MATRIX, "sample-matrix")                                                              \
    X(SAMPLE_SECRET, "sample-secret")                                                              \
    X(PACK, "pack")                                                                                \
    X(HASH, "hash")                                                                                \
    X(COMPARE, "compare")                                                                          \
    X(SHARE_STATE, "share-state")                                                                  \
    X(ABSORB, "absorb")                                                                            \
    X(PERMUTE, "permute")                                                                          \
    X(SQUEEZE, "squeeze")                                                                          \
    X(WIPE, "wipe")                                                                                \
    X(UNPACK, "unpack")                                                                            \
    X(ATTEMPT, "attempt")                                                                          \
    X(DECOMPOSE, "decompose")                                                                      \
    X(CHALLENGE, "challenge")                                                                      \
    X(RESPONSE, "response")                                                                        \
    X(HINT, "hint")                                                                                \
    X(REFRESH, "refresh")                                                                          \
    X(CONVERT, "convert")                                                                          \
    X(SELECT, "select")                                                                            \
    X(RELEASE, "release")                                                                          \
    X(MULTIPLY, "multiply")                                                                        \
    X(SORT, "sort")                                                                                \
    X(INVERT, "invert")

#define PQLAB_STAGE_ENUMERATOR(identifier, name) PQLAB_STAGE_##identifier,
typedef enum { PQLAB_STAGES(PQLAB_STAGE_ENUMERATOR) PQLAB_STAGE_COUNT } pqlab_stage;

/* Everything that masked code recombines: X(identifier, name, why it may). New tags go at the end.
 */
#define PQLAB_RELEASES(X)                                                                          \
    X(MATRIX_SEED, "matrix-seed", "part of the public key, and hashed apart from every secret")    \
    X(PUBLIC_KEY, "public-key", "once its noise is added, or its low bits are dropped")            \
    X(CIPHERTEXT, "ciphertext", "encapsulation's result, once it is compressed")                   \
    X(EXPORT, "export", "the caller asked for the secret in the clear")                            \
    X(REJECTED_NIBBLES, "rejected-nibbles",                                                        \
      "which nibbles ExpandS drops says nothing of the rest")                                      \
    X(HIGH_BITS, "w1", "a verifier computes it; that of a rejected attempt is assumed harmless")   \
    X(BOUND, "bound", "whether a polynomial is within its bound does not depend on s1 or s2")      \
    X(RESPONSE, "z", "part of the signature, once every bound holds")                              \
    X(LOW_BITS, "r0", "it follows from the signature and t0, once every bound holds")              \
    X(SEED_CHECK, "seed-check", "whether a seed's two draws are equal, which fails the operation") \
    X(KEY_CHECK, "key-check", "whether a masked key is sound is the function's result")

#define PQLAB_RELEASE_ENUMERATOR(identifier, name, reason) PQLAB_RELEASE_##identifier,
typedef enum { PQLAB_RELEASES(PQLAB_RELEASE_ENUMERATOR) PQLAB_RELEASE_COUNT } pqlab_release;

#ifdef PQLAB_LAB
/* A source of masks returns this in place of 0 when it is meant to be bad, as in the control of a
 * leakage test. The library then lets its output pass. */
#define PQLAB_LAB_MASKS_OFF 0x4f464600

/* Asked before each recombination, which `caller` wants. An application that replays writes the
 * value to `out` and returns true, and the shares then stay apart. By default it returns false. */
bool pqlab_lab_replay(pqlab_release tag, void *out, size_t length, const void *caller);

/* Supplied by the application, and called at the start of each stage. */
void pqlab_lab_stage(pqlab_stage stage);
#define PQLAB_STAGE(identifier) pqlab_lab_stage(PQLAB_STAGE_##identifier)
#else
#define PQLAB_STAGE(identifier) ((void)0)
#endif

#endif
