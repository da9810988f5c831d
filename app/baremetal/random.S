/* port_random of app/src/port.h. It is assembly for two reasons: the wait for a word is a counted
 * number of cycles, and a compiler could leave a mask in a register or on the stack. The Zephyr
 * port uses it too. Either header gives CORE_HZ and RNG_HZ. */
#ifdef __ZEPHYR__
#include "app/zephyr/clocks.h"
#else
#include "app/baremetal/stm32f405.h"
#endif

#define RNG_BASE 0x50060800
#define RNG_SR_OFFSET 4
#define RNG_DR_OFFSET 8
#define RNG_SR_DRDY 1

/* A word takes at most 40 RNG clocks. The rest is a margin for crossing between the two clocks. */
#define WAIT_RNG_CLOCKS 46
#define WAIT_CYCLES ((WAIT_RNG_CLOCKS * (CORE_HZ / 1000) + RNG_HZ / 1000 - 1) / (RNG_HZ / 1000))
/* Cycles from the start of one load of DR to that of the next of SR, besides the delay. */
#define LOOP_CYCLES 12
#define DELAY_CYCLES (WAIT_CYCLES - LOOP_CYCLES)

    .syntax unified
    .thumb

    out     .req r0
    length  .req r1
    keep    .req r2
    rng     .req r3
    last    .req r4
    word    .req r5
    scratch .req r6
    saved   .req r12

    .section .text.port_random, "ax", %progbits
    .balign 4
    .global port_random
    .type port_random, %function
port_random:
    push {r4-r6, lr}
    /* The caller's registers may hold a value under the last mask: do not load that over them. */
    movs last, #0
    movs word, #0
    ldr rng, =RNG_BASE
    ldr saved, =random_last_word
    ldr last, [saved]
    cbz length, .Lsucceed

.Lnext_word:
    .if DELAY_CYCLES >= 3
    movs scratch, #DELAY_CYCLES / 3
1:  subs scratch, #1
    bne 1b
    .endif
    .if DELAY_CYCLES > 0
    .rept DELAY_CYCLES % 3
    movs scratch, #0
    .endr
    .endif
    ldr scratch, [rng, #RNG_SR_OFFSET]
    ldr word, [rng, #RNG_DR_OFFSET]
    cmp scratch, #RNG_SR_DRDY   /* ready, and no error now or since the restart */
    bne .Lfail
    cmp word, last
pqlab_public.RNG_HEALTH.z.0:
    beq .Lfail
    mov last, word
    ands word, keep
    subs length, #4
    blo .Llast_bytes
    str word, [out], #4
    bne .Lnext_word

.Lsucceed:
    movs r0, #0
.Lleave:
    str last, [saved]
    movs r1, #0
    movs last, #0
    movs word, #0
    mla scratch, r1, r1, r1     /* the operand paths */
    eor r3, r1, r1, ror #1      /* the shifter */
    str r1, [sp, #-8]!          /* the store bus */
    ldr r1, [sp], #8            /* the load bus */
    pop {r4-r6, pc}

.Llast_bytes:
    adds length, #4
1:  strb word, [out], #1
    lsr word, word, #8
    subs length, #1
    bne 1b
    b .Lsucceed

.Lfail:
    movs r0, #1
    b .Lleave
    .ltorg
    .size port_random, . - port_random
