/* Values that come from a secret and are public by design. Only they may steer a branch or an
 * address.
 *
 * In a lab build for ARM, a marker is one NOP under a symbol that tells `pqlab timing` what is
 * released there:
 *
 *     pqlab_public.DECISION.REGISTER.N            the word in that register
 *     pqlab_public.DECISION.ADDRESS.LENGTH.N      the bytes that those two registers name
 *     pqlab_public.DECISION.z.N                   the Z flag, for assembly
 *
 * N only keeps the names apart. Assembly may place such a symbol on any instruction, which then
 * runs after the release. Elsewhere a marker is nothing.
 */
#ifndef PQLAB_KERNELS_PUBLIC_H
#define PQLAB_KERNELS_PUBLIC_H

#include <stddef.h>
#include <stdint.h>

/* X(decision, why it may be public). */
#define PQLAB_PUBLIC_DECISIONS(X)                                                                  \
    X(RNG_HEALTH, "whether random bytes repeat earlier ones, which fails the operation")           \
    X(MATRIX_SEED, "the seed of the matrix is part of the public key")                             \
    X(SHORT_SAMPLE, "which nibbles ExpandS rejects says nothing of those that it keeps")           \
    X(CHALLENGE, "an attempt's challenge is a hash of w1, which does not depend on s1 or s2")      \
    X(REJECTION, "whether an attempt fails a bound, and where, does not depend on s1 or s2")       \
    X(HINT, "once both bounds hold, the hints follow from the signature and from t0")              \
    X(FAULT, "whether a check has caught a fault, which never happens without one")                \
    X(KEY_FORMAT, "whether a secret key is well formed is the function's result")                  \
    X(SELF_TEST,                                                                                   \
      "the result of a self-test, and a finished signature or public key that it checks")          \
    X(INVERTIBLE, "sntrup761 draws g anew if it has no inverse, and keeps nothing of that draw")

#define PQLAB_PUBLIC_ENUMERATOR(decision, reason) PQLAB_PUBLIC_##decision,
enum { PQLAB_PUBLIC_DECISIONS(PQLAB_PUBLIC_ENUMERATOR) };

#if defined(PQLAB_LAB) && defined(__arm__)

/* Gives `value`, a 32-bit word. */
#define PQLAB_PUBLIC_WORD(decision, value)                                                         \
    __extension__({                                                                                \
        uint32_t released = (value);                                                               \
        (void)PQLAB_PUBLIC_##decision;                                                             \
        __asm__ volatile("pqlab_public." #decision ".%0.%=: nop" : "+r"(released));                \
        released;                                                                                  \
    })

#define PQLAB_PUBLIC_BYTES(decision, address, length)                                              \
    do {                                                                                           \
        (void)PQLAB_PUBLIC_##decision;                                                             \
        __asm__ volatile("pqlab_public." #decision ".%0.%1.%=: nop"                                \
                         :                                                                         \
                         : "r"(address), "r"((size_t)(length))                                     \
                         : "memory");                                                              \
    } while (0)

#else

#define PQLAB_PUBLIC_WORD(decision, value) ((void)PQLAB_PUBLIC_##decision, (uint32_t)(value))
#define PQLAB_PUBLIC_BYTES(decision, address, length)                                              \
    ((void)PQLAB_PUBLIC_##decision, (void)(address), (void)(length))

#endif

#endif
