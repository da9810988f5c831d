/* SPDX-License-Identifier: Apache-2.0 */
/* What a function returns if it can fail. The numbers never change.
 *
 * After PQLAB_ERROR_ARGUMENT and PQLAB_ERROR_PRIVILEGE, no output has been written.
 */
#ifndef PQLAB_STATUS_H
#define PQLAB_STATUS_H

typedef enum {
    PQLAB_OK = 0,
    PQLAB_ERROR_ARGUMENT = 1,  /* a null pointer, a wrong length, or another unfit argument */
    PQLAB_ERROR_RANDOM = 2,    /* the caller's random source failed; outputs are zeroed */
    PQLAB_ERROR_KEY = 3,       /* the key is malformed; outputs are zeroed */
    PQLAB_ERROR_SIGNATURE = 4, /* the signature is not valid */
    PQLAB_ERROR_PRIVILEGE = 5, /* masked code was called where it cannot hold interrupts off */
    PQLAB_ERROR_SELF_TEST = 6, /* a test of pqlab/self_test.h got a wrong result */
    PQLAB_ERROR_FAULT = 7,     /* a check caught a fault, such as a glitch; outputs are zeroed */
} pqlab_status;

/* Marks each function that returns a status: the compiler warns if a caller ignores it. GCC warns
 * even of a cast to void. Define it as nothing, before any pqlab header, to do without. */
#ifndef PQLAB_MUST_CHECK
#ifdef __GNUC__
#define PQLAB_MUST_CHECK __attribute__((warn_unused_result))
#else
#define PQLAB_MUST_CHECK
#endif
#endif

#endif
