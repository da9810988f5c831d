/* The parts of app/src/port.h that name the core's registers. The Zephyr port uses them too.
 * PRIMASK is left to the library: the bare-metal firmware enables no interrupt, and on Zephyr the
 * callers hold irq_lock. */
    .syntax unified
    .thumb

    .section .text.port_call_isolated, "ax", %progbits
    .balign 4
    .global port_call_isolated
    .type port_call_isolated, %function
port_call_isolated:
    push {r3-r11, lr}   /* r3 keeps the stack aligned to 8 bytes */
#ifdef __ARM_FP
    vpush {s16-s31}
#endif
    mov lr, r0
    .irp reg, r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12
    mov \reg, #0
    .endr
#ifdef __ARM_FP
    .irp pair, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmov d\pair, r0, r1
    .endr
    msr APSR_nzcvqg, r0
    blx lr
    vpop {s16-s31}
#else
    msr APSR_nzcvq, r0
    blx lr
#endif
    pop {r3-r11, pc}
    .size port_call_isolated, . - port_call_isolated

    .section .text.port_stack_pointer, "ax", %progbits
    .balign 4
    .global port_stack_pointer
    .type port_stack_pointer, %function
port_stack_pointer:
    mov r0, sp
    bx lr
    .size port_stack_pointer, . - port_stack_pointer
