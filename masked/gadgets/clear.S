/* Clearing between shares: see clear.h. */
#ifdef PQLAB_BACKEND_CORTEX_M4

    .syntax unified
    .thumb

    .equ LEAVE_STACK_BYTES, 160

/* Takes zero in r1 and in the word at sp, and leaves r0 as it is. */
.macro clear_core
    mla r2, r1, r1, r1          /* the three operand paths, and the multiplier */
    eor.w r3, r1, r1, ror #1    /* the shifter */
    mov.w r12, #0
    msr APSR_nzcvqg, r1
    ldr.n r2, [sp]              /* the load bus of the stack's memory */
    ldr.n r3, 9f                /* and that of the code's, which core-coupled RAM shares */
#ifdef __ARM_FP
    .irp pair, d0, d1, d2, d3, d4, d5, d6, d7
    vmov \pair, r1, r2
    .endr
#endif
.endm

    .section .text.pqlab_masked_leave, "ax", %progbits
    .balign 4
    .global pqlab_masked_leave
    .type pqlab_masked_leave, %function
pqlab_masked_leave:
    movs.n r1, #0
    sub.n sp, #LEAVE_STACK_BYTES
    .set offset, LEAVE_STACK_BYTES
    .rept LEAVE_STACK_BYTES / 4
    .set offset, offset - 4
    str.n r1, [sp, #offset]
    .endr
    clear_core
    add.n sp, #LEAVE_STACK_BYTES
    msr primask, r0
    isb
    bx lr
    .balign 4
9:  .word 0
    .size pqlab_masked_leave, . - pqlab_masked_leave

    .section .text.pqlab_masked_leave_kernel, "ax", %progbits
    .balign 4
    .global pqlab_masked_leave_kernel
    .type pqlab_masked_leave_kernel, %function
pqlab_masked_leave_kernel:
    movs.n r1, #0
    sub.n sp, #8
    str.n r1, [sp]
    clear_core
    add.n sp, #8
    msr primask, r0
    isb
    bx lr
    .balign 4
9:  .word 0
    .size pqlab_masked_leave_kernel, . - pqlab_masked_leave_kernel

    .section .text.pqlab_masked_clear, "ax", %progbits
    .balign 4
    .global pqlab_masked_clear
    .type pqlab_masked_clear, %function
pqlab_masked_clear:
    movs.n r0, #0
    movs.n r1, #0
    str.w r1, [sp, #-8]!
    clear_core
    add.n sp, #8
    bx lr
    .balign 4
9:  .word 0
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
