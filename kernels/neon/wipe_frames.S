/* Callers size their wipes for the Cortex-M's frames, which are smaller than those here. So this
 * always zeroes WIPED_BYTES, and then every register that a kernel need not restore. */
#ifdef PQLAB_BACKEND_NEON
#define WIPED_BYTES 2048

    .section .note.GNU-stack, "", %progbits

    .section .text.pqlab_wipe_frames_neon, "ax", %progbits
    .balign 16
    .global pqlab_wipe_frames_neon
    .type pqlab_wipe_frames_neon, %function
pqlab_wipe_frames_neon:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    movi v\n\().16b, #0
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    mov x\n, #0
    .endr
    .rept WIPED_BYTES / 32
    stp q0, q0, [sp, #-32]!
    .endr
    add sp, sp, #WIPED_BYTES
    ret
    .size pqlab_wipe_frames_neon, . - pqlab_wipe_frames_neon
#endif
