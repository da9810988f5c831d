/* The two routines that a compiler may call in freestanding code. An image's own take their place. */
    .syntax unified
    .thumb
    .section .text.pqlab_sim_memory, "ax"

    .weak memcpy
    .type memcpy, %function
memcpy:
    cbz r2, 1f
    subs r2, #1
    ldrb r3, [r1, r2]
    strb r3, [r0, r2]
    b memcpy
1:  bx lr
    .size memcpy, . - memcpy

    .weak memset
    .type memset, %function
memset:
    cbz r2, 1f
    subs r2, #1
    strb r1, [r0, r2]
    b memset
1:  bx lr
    .size memset, . - memset
