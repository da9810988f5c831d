/* pqlab_wipe_frames of kernels/ct.h. */
    .syntax unified
    .thumb

    .section .text.pqlab_wipe_frames_m4, "ax", %progbits
    .balign 4
    .global pqlab_wipe_frames_m4
    .type pqlab_wipe_frames_m4, %function
pqlab_wipe_frames_m4:
    mov.n r12, sp
    movs.n r1, #0
    /* The stack pointer moves with the stores, so a stack guard sees them as any other use. */
1:  str.w r1, [sp, #-16]!
    str.n r1, [sp, #4]
    str.n r1, [sp, #8]
    str.n r1, [sp, #12]
    subs.n r0, #16
    bhi.n 1b
    mov.n sp, r12
    bx lr
    .size pqlab_wipe_frames_m4, . - pqlab_wipe_frames_m4
