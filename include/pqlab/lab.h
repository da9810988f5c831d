/* Stage markers, compiled in only when PQLAB_LAB is defined.
 *
 * A marker ends the running stage and starts the next; stages do not nest. Markers stand between
 * gadgets and kernels, never inside one, so a lab build runs the same gadget code as any other.
 */
#ifndef PQLAB_LAB_H
#define PQLAB_LAB_H

/* X(identifier, name). New stages go at the end. */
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
    X(HINT, "hint")

#define PQLAB_STAGE_ENUMERATOR(identifier, name) PQLAB_STAGE_##identifier,
typedef enum { PQLAB_STAGES(PQLAB_STAGE_ENUMERATOR) PQLAB_STAGE_COUNT } pqlab_stage;

#ifdef PQLAB_LAB
/* Supplied by the application. */
void pqlab_lab_stage(pqlab_stage stage);
#define PQLAB_STAGE(identifier) pqlab_lab_stage(PQLAB_STAGE_##identifier)
#else
#define PQLAB_STAGE(identifier) ((void)0)
#endif

#endif
