/* Clearing between shares: see clear.h. */
#ifdef PQLAB_BACKEND_CORTEX_M4

    .syntax unified
    .thumb

    .section .text.pqlab_masked_clear, "ax", %progbits
    .balign 4
    .global pqlab_masked_clear
    .type pqlab_masked_clear, %function
pqlab_masked_clear:
    movs.n r0, #0
    movs.n r1, #0
    mla r2, r0, r0, r0          /* the three operand paths, and the multiplier */
    eor.w r3, r0, r0, ror #1    /* the shifter */
    mov.w r12, #0
    str.w r0, [sp, #-8]!        /* the store bus */
    msr APSR_nzcvqg, r0
    ldr.w r0, [sp], #8          /* the load bus */
#ifdef __ARM_FP
    vmov d0, r1, r2
    vmov d1, r1, r2
    vmov d2, r1, r2
    vmov d3, r1, r2
    vmov d4, r1, r2
    vmov d5, r1, r2
    vmov d6, r1, r2
    vmov d7, r1, r2
#endif
    bx lr
    .size pqlab_masked_clear, . - pqlab_masked_clear

    .section .text.pqlab_masked_clear_stack, "ax", %progbits
    .balign 4
    .global pqlab_masked_clear_stack
    .type pqlab_masked_clear_stack, %function
pqlab_masked_clear_stack:
    mov.n r12, sp
    cbz r0, 2f
    movs.n r1, #0
    movs.n r2, #0
    /* The stack pointer moves with the stores, so a stack guard sees them as any other use. */
1:  .rept 4
    push.n {r1, r2}
    .endr
    subs.n r0, #32
    bhi.n 1b
2:  mov.n sp, r12
    bx lr
    .size pqlab_masked_clear_stack, . - pqlab_masked_clear_stack

#endif
