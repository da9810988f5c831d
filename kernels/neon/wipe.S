/* void pqlab_wipe_neon(void *memory, size_t length), of kernels/ct.h.
 *
 * x0 is the next byte to zero, x1 counts what is left, and v0 to v3 are zero. Any length and
 * alignment. */
#ifdef PQLAB_BACKEND_NEON
#define BLOCK_BYTES 512

    .macro zero_vectors bytes
    .rept \bytes / 64
    st1 {v0.16b, v1.16b, v2.16b, v3.16b}, [x0], #64
    .endr
    .endm

    /* Runs the store if that bit of the length is set. */
    .macro if_bit bit, store:vararg
    tbz x1, #\bit, 3f
    \store
3:
    .endm

    .section .note.GNU-stack, "", %progbits

    .section .text.pqlab_wipe_neon, "ax", %progbits
    .balign 16
    .global pqlab_wipe_neon
    .type pqlab_wipe_neon, %function
pqlab_wipe_neon:
    .irp n, 0, 1, 2, 3
    movi v\n\().16b, #0
    .endr
    /* Whole blocks. Counting down past zero leaves the length's nine low bits as they were. */
    subs x1, x1, #BLOCK_BYTES
    b.lo 2f
1:
    zero_vectors BLOCK_BYTES
    subs x1, x1, #BLOCK_BYTES
    b.hs 1b
2:
    /* The rest, one power of two for each of those bits. */
    if_bit 8, zero_vectors 256
    if_bit 7, zero_vectors 128
    if_bit 6, zero_vectors 64
    if_bit 5, stp q0, q0, [x0], #32
    if_bit 4, str q0, [x0], #16
    if_bit 3, str xzr, [x0], #8
    if_bit 2, str wzr, [x0], #4
    if_bit 1, strh wzr, [x0], #2
    if_bit 0, strb wzr, [x0]
    ret
    .size pqlab_wipe_neon, . - pqlab_wipe_neon
#endif
