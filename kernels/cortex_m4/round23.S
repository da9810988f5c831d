    .syntax unified
    .thumb

/* void pqlab_round23_pack_high_m4(uint8_t out[], const int32_t w[256], int32_t gamma2);
 *
 * Writes w1Encode(HighBits(w)) of FIPS 204. Declared in kernels/round23.h.
 *
 * On entry: r0 = out, r1 = w, r2 = gamma2.
 * Registers:
 *   r0, r1  as on entry; a pointer may move through its array
 *   r2      2^47 / gamma2
 *   r3      2^15, which rounds
 *   r4-r11  eight coefficients
 *   r12     the word that is being filled
 *   lr      -44
 *   s0      holds the address at which the loop ends
 * Bounds:
 *   A polynomial is 256 aligned words mod Q = 8380417.
 *   gamma2 is (Q - 1) / 88 or (Q - 1) / 32.
 *   In: |w| <= 7 Q / 8.
 *   Out: 192 or 128 bytes, which need no alignment.
 */
    .section .text.pqlab_round23_pack_high_m4, "ax", %progbits
    .balign 4
    .global pqlab_round23_pack_high_m4
    .type pqlab_round23_pack_high_m4, %function
pqlab_round23_pack_high_m4:
    push.w {r4-r11, lr}
    /* Choose by gamma2: the code for (Q - 1) / 32 comes first. */
    cmp.w r2, #131072
    bcc.w 2f
    movw r2, #512
    movt r2, #8200
    mov.w r3, #32768
    add.w r4, r1, #1024
    vmov s0, r4
1:
    /* Eight high parts mod 16, by a high product each, make a word. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    smmla r5, r5, r2, r3
    smmla r6, r6, r2, r3
    smmla r7, r7, r2, r3
    smmla r8, r8, r2, r3
    smmla r9, r9, r2, r3
    smmla r10, r10, r2, r3
    smmla r11, r11, r2, r3
    pkhtb r4, r8, r4, asr #16
    and.w r12, r4, #0x000f000f
    pkhtb r5, r9, r5, asr #16
    and.w r5, r5, #0x000f000f
    orr.w r12, r12, r5, lsl #4
    pkhtb r6, r10, r6, asr #16
    and.w r6, r6, #0x000f000f
    orr.w r12, r12, r6, lsl #8
    pkhtb r7, r11, r7, asr #16
    and.w r7, r7, #0x000f000f
    orr.w r12, r12, r7, lsl #12
    str.w r12, [r0], #4
    /* Eight high parts mod 16, by a high product each, make a word. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    smmla r5, r5, r2, r3
    smmla r6, r6, r2, r3
    smmla r7, r7, r2, r3
    smmla r8, r8, r2, r3
    smmla r9, r9, r2, r3
    smmla r10, r10, r2, r3
    smmla r11, r11, r2, r3
    pkhtb r4, r8, r4, asr #16
    and.w r12, r4, #0x000f000f
    pkhtb r5, r9, r5, asr #16
    and.w r5, r5, #0x000f000f
    orr.w r12, r12, r5, lsl #4
    pkhtb r6, r10, r6, asr #16
    and.w r6, r6, #0x000f000f
    orr.w r12, r12, r6, lsl #8
    pkhtb r7, r11, r7, asr #16
    and.w r7, r7, #0x000f000f
    orr.w r12, r12, r7, lsl #12
    str.w r12, [r0], #4
    /* Eight high parts mod 16, by a high product each, make a word. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    smmla r5, r5, r2, r3
    smmla r6, r6, r2, r3
    smmla r7, r7, r2, r3
    smmla r8, r8, r2, r3
    smmla r9, r9, r2, r3
    smmla r10, r10, r2, r3
    smmla r11, r11, r2, r3
    pkhtb r4, r8, r4, asr #16
    and.w r12, r4, #0x000f000f
    pkhtb r5, r9, r5, asr #16
    and.w r5, r5, #0x000f000f
    orr.w r12, r12, r5, lsl #4
    pkhtb r6, r10, r6, asr #16
    and.w r6, r6, #0x000f000f
    orr.w r12, r12, r6, lsl #8
    pkhtb r7, r11, r7, asr #16
    and.w r7, r7, #0x000f000f
    orr.w r12, r12, r7, lsl #12
    str.w r12, [r0], #4
    /* Eight high parts mod 16, by a high product each, make a word. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    smmla r5, r5, r2, r3
    smmla r6, r6, r2, r3
    smmla r7, r7, r2, r3
    smmla r8, r8, r2, r3
    smmla r9, r9, r2, r3
    smmla r10, r10, r2, r3
    smmla r11, r11, r2, r3
    pkhtb r4, r8, r4, asr #16
    and.w r12, r4, #0x000f000f
    pkhtb r5, r9, r5, asr #16
    and.w r5, r5, #0x000f000f
    orr.w r12, r12, r5, lsl #4
    pkhtb r6, r10, r6, asr #16
    and.w r6, r6, #0x000f000f
    orr.w r12, r12, r6, lsl #8
    pkhtb r7, r11, r7, asr #16
    and.w r7, r7, #0x000f000f
    orr.w r12, r12, r7, lsl #12
    str.w r12, [r0], #4
    vmov r4, s0
    cmp.w r1, r4
    bne.w 1b
    pop.w {r4-r11, pc}
2:
    movw r2, #1409
    movt r2, #22550
    mov.w r3, #32768
    mvn.w lr, #43
    add.w r4, r1, #1024
    vmov s0, r4
1:
    /* Eight high parts, by a high product each, go mod 44 into fields of 6 bits. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    asr.w r4, r4, #16
    smlatb r4, r4, lr, r4
    mov.w r12, r4
    smmla r5, r5, r2, r3
    asr.w r5, r5, #16
    smlatb r5, r5, lr, r5
    orr.w r12, r12, r5, lsl #6
    smmla r6, r6, r2, r3
    asr.w r6, r6, #16
    smlatb r6, r6, lr, r6
    orr.w r12, r12, r6, lsl #12
    smmla r7, r7, r2, r3
    asr.w r7, r7, #16
    smlatb r7, r7, lr, r7
    orr.w r12, r12, r7, lsl #18
    smmla r8, r8, r2, r3
    asr.w r8, r8, #16
    smlatb r8, r8, lr, r8
    orr.w r12, r12, r8, lsl #24
    smmla r9, r9, r2, r3
    asr.w r9, r9, #16
    smlatb r9, r9, lr, r9
    orr.w r12, r12, r9, lsl #30
    str.w r12, [r0], #4
    lsr.w r12, r9, #2
    smmla r10, r10, r2, r3
    asr.w r10, r10, #16
    smlatb r10, r10, lr, r10
    orr.w r12, r12, r10, lsl #4
    smmla r11, r11, r2, r3
    asr.w r11, r11, #16
    smlatb r11, r11, lr, r11
    orr.w r12, r12, r11, lsl #10
    /* Eight high parts, by a high product each, go mod 44 into fields of 6 bits. */
    ldm.w r1!, {r4-r11}
    smmla r4, r4, r2, r3
    asr.w r4, r4, #16
    smlatb r4, r4, lr, r4
    orr.w r12, r12, r4, lsl #16
    smmla r5, r5, r2, r3
    asr.w r5, r5, #16
    smlatb r5, r5, lr, r5
    orr.w r12, r12, r5, lsl #22
    smmla r6, r6, r2, r3
    asr.w r6, r6, #16
    smlatb r6, r6, lr, r6
    orr.w r12, r12, r6, lsl #28
    str.w r12, [r0], #4
    lsr.w r12, r6, #4
    smmla r7, r7, r2, r3
    asr.w r7, r7, #16
    smlatb r7, r7, lr, r7
    orr.w r12, r12, r7, lsl #2
    smmla r8, r8, r2, r3
    asr.w r8, r8, #16
    smlatb r8, r8, lr, r8
    orr.w r12, r12, r8, lsl #8
    smmla r9, r9, r2, r3
    asr.w r9, r9, #16
    smlatb r9, r9, lr, r9
    orr.w r12, r12, r9, lsl #14
    smmla r10, r10, r2, r3
    asr.w r10, r10, #16
    smlatb r10, r10, lr, r10
    orr.w r12, r12, r10, lsl #20
    smmla r11, r11, r2, r3
    asr.w r11, r11, #16
    smlatb r11, r11, lr, r11
    orr.w r12, r12, r11, lsl #26
    str.w r12, [r0], #4
    vmov r4, s0
    cmp.w r1, r4
    bne.w 1b
    pop.w {r4-r11, pc}
    .size pqlab_round23_pack_high_m4, . - pqlab_round23_pack_high_m4

/* uint32_t pqlab_round23_exceeds_m4(const int32_t a[256], int32_t bound);
 *
 * Returns 1 if some |a[i]| is at least `bound`, and else 0. Declared in kernels/round23.h.
 *
 * On entry: r0 = a, r1 = bound.
 * Registers:
 *   r0      as on entry; a pointer may move through its array
 *   r1      2^31 - bound, to which bound is the least that cannot be added
 *   r2      a sum that is not used
 *   r3      -2^31 + bound - 1, the same for -bound
 *   r4-r11  eight coefficients
 *   s0      holds the address at which the loop ends
 * Bounds:
 *   A polynomial is 256 aligned words mod Q = 8380417.
 *   |a| and bound are below 2^30, and bound is positive.
 */
    .section .text.pqlab_round23_exceeds_m4, "ax", %progbits
    .balign 4
    .global pqlab_round23_exceeds_m4
    .type pqlab_round23_exceeds_m4, %function
pqlab_round23_exceeds_m4:
    push.w {r4-r11, lr}
    rsb.w r1, r1, #2147483648
    mvn.w r3, r1
    mov.w r2, #0
    msr apsr_nzcvq, r2
    add.w r4, r0, #1024
    vmov s0, r4
1:
    /* Add eight coefficients to each end of the range. */
    ldm.w r0!, {r4-r11}
    qadd r2, r4, r1
    qadd r2, r4, r3
    qadd r2, r5, r1
    qadd r2, r5, r3
    qadd r2, r6, r1
    qadd r2, r6, r3
    qadd r2, r7, r1
    qadd r2, r7, r3
    qadd r2, r8, r1
    qadd r2, r8, r3
    qadd r2, r9, r1
    qadd r2, r9, r3
    qadd r2, r10, r1
    qadd r2, r10, r3
    qadd r2, r11, r1
    qadd r2, r11, r3
    /* Add eight coefficients to each end of the range. */
    ldm.w r0!, {r4-r11}
    qadd r2, r4, r1
    qadd r2, r4, r3
    qadd r2, r5, r1
    qadd r2, r5, r3
    qadd r2, r6, r1
    qadd r2, r6, r3
    qadd r2, r7, r1
    qadd r2, r7, r3
    qadd r2, r8, r1
    qadd r2, r8, r3
    qadd r2, r9, r1
    qadd r2, r9, r3
    qadd r2, r10, r1
    qadd r2, r10, r3
    qadd r2, r11, r1
    qadd r2, r11, r3
    vmov r4, s0
    cmp.w r0, r4
    bne.w 1b
    mrs r0, apsr
    ubfx r0, r0, #27, #1
    /* Leave neither the verdict in the flag nor a coefficient in a register. */
    mov.w r2, #0
    msr apsr_nzcvq, r2
    pop.w {r4-r11, pc}
    .size pqlab_round23_exceeds_m4, . - pqlab_round23_exceeds_m4

/* uint32_t pqlab_round23_low_exceeds_m4(const int32_t w[256], int32_t gamma2, int32_t bound);
 *
 * Returns 1 if some |LowBits(w[i])| of FIPS 204 is at least `bound`, and else 0. Declared in
 * kernels/round23.h.
 *
 * On entry: r0 = w, r1 = gamma2, r2 = bound.
 * Registers:
 *   r0      as on entry; a pointer may move through its array
 *   r1, r3  the whole and the fractional word of the scale, steps 2^32 / Q for 16 or 44 steps
 *   r2      bound, scaled
 *   r12     2 bound - 1, scaled
 *   lr      how many have failed
 *   r4      a low part, scaled and moved up
 *   r5-r11  coefficients
 *   s0      holds the address at which the loop ends
 * Bounds:
 *   A polynomial is 256 aligned words mod Q = 8380417.
 *   gamma2 is (Q - 1) / 88 or (Q - 1) / 32.
 *   In: |w| <= 7 Q / 8.
 *   bound is 1 to gamma2 - 1.
 */
    .section .text.pqlab_round23_low_exceeds_m4, "ax", %progbits
    .balign 4
    .global pqlab_round23_low_exceeds_m4
    .type pqlab_round23_low_exceeds_m4, %function
pqlab_round23_low_exceeds_m4:
    push.w {r4-r11, lr}
    /* Choose by gamma2: the code for (Q - 1) / 32 comes first. */
    cmp.w r1, #131072
    bcc.w 2f
    movw r1, #8200
    movw r3, #24596
    movt r3, #448
    b.w 3f
2:
    movw r1, #22550
    movw r3, #2104
    movt r3, #1233
3:
    /* Values pass from -bound to bound - 1 units, both moved up by half the gap. */
    add.w r4, r2, r2
    sub.w r4, r4, #1
    mov.w r5, r2
    mov.w lr, #0
    mvn.w r2, #255
    mla r12, r4, r1, lr
    smmla r12, r4, r3, r12
    mla r2, r5, r1, r2
    smmla r2, r5, r3, r2
    add.w r4, r0, #1024
    vmov s0, r4
1:
    /* Scale 7 coefficients so that the high parts wrap away, and count failures. */
    ldm.w r0!, {r5-r11}
    mla r4, r5, r1, r2
    smmla r4, r5, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r6, r1, r2
    smmla r4, r6, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r7, r1, r2
    smmla r4, r7, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r8, r1, r2
    smmla r4, r8, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r9, r1, r2
    smmla r4, r9, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r10, r1, r2
    smmla r4, r10, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r11, r1, r2
    smmla r4, r11, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    /* Scale 7 coefficients so that the high parts wrap away, and count failures. */
    ldm.w r0!, {r5-r11}
    mla r4, r5, r1, r2
    smmla r4, r5, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r6, r1, r2
    smmla r4, r6, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r7, r1, r2
    smmla r4, r7, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r8, r1, r2
    smmla r4, r8, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r9, r1, r2
    smmla r4, r9, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r10, r1, r2
    smmla r4, r10, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r11, r1, r2
    smmla r4, r11, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    /* Scale 6 coefficients so that the high parts wrap away, and count failures. */
    ldm.w r0!, {r5-r10}
    mla r4, r5, r1, r2
    smmla r4, r5, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r6, r1, r2
    smmla r4, r6, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r7, r1, r2
    smmla r4, r7, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r8, r1, r2
    smmla r4, r8, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r9, r1, r2
    smmla r4, r9, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r10, r1, r2
    smmla r4, r10, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    /* Scale 6 coefficients so that the high parts wrap away, and count failures. */
    ldm.w r0!, {r5-r10}
    mla r4, r5, r1, r2
    smmla r4, r5, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r6, r1, r2
    smmla r4, r6, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r7, r1, r2
    smmla r4, r7, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r8, r1, r2
    smmla r4, r8, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r9, r1, r2
    smmla r4, r9, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r10, r1, r2
    smmla r4, r10, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    /* Scale 6 coefficients so that the high parts wrap away, and count failures. */
    ldm.w r0!, {r5-r10}
    mla r4, r5, r1, r2
    smmla r4, r5, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r6, r1, r2
    smmla r4, r6, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r7, r1, r2
    smmla r4, r7, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r8, r1, r2
    smmla r4, r8, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r9, r1, r2
    smmla r4, r9, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    mla r4, r10, r1, r2
    smmla r4, r10, r3, r4
    cmp.w r4, r12
    adc lr, lr, #0
    vmov r4, s0
    cmp.w r0, r4
    bne.w 1b
    /* Return whether any failed, and not how many. */
    addw r0, lr, #511
    lsr.w r0, r0, #9
    pop.w {r4-r11, pc}
    .size pqlab_round23_low_exceeds_m4, . - pqlab_round23_low_exceeds_m4

/* void pqlab_round23_add_half_m4(int32_t a[256], const int32_t pairs[256], size_t half);
 *
 * Adds the first (half = 0) or the second (half = 1) number of each pair to a. Declared in
 * kernels/round23.h.
 *
 * On entry: r0 = a, r1 = pairs, r2 = half.
 * Registers:
 *   r0-r2   as on entry; a pointer may move through its array
 *   r4-r7   four coefficients
 *   r8-r11  their pairs
 *   s0      holds the address at which the loop ends
 * Bounds:
 *   A polynomial is 256 aligned words mod Q = 8380417.
 *   A pair is first + 2^10 second, and each is below 2^9 in size.
 */
    .section .text.pqlab_round23_add_half_m4, "ax", %progbits
    .balign 4
    .global pqlab_round23_add_half_m4
    .type pqlab_round23_add_half_m4, %function
pqlab_round23_add_half_m4:
    push.w {r4-r11, lr}
    cmp.w r2, #0
    bne.w 2f
    add.w r4, r0, #1024
    vmov s0, r4
1:
    /* Add the first numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    sbfx r8, r8, #0, #10
    add.w r4, r4, r8
    str.w r4, [r0], #4
    sbfx r9, r9, #0, #10
    add.w r5, r5, r9
    str.w r5, [r0], #4
    sbfx r10, r10, #0, #10
    add.w r6, r6, r10
    str.w r6, [r0], #4
    sbfx r11, r11, #0, #10
    add.w r7, r7, r11
    str.w r7, [r0], #4
    /* Add the first numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    sbfx r8, r8, #0, #10
    add.w r4, r4, r8
    str.w r4, [r0], #4
    sbfx r9, r9, #0, #10
    add.w r5, r5, r9
    str.w r5, [r0], #4
    sbfx r10, r10, #0, #10
    add.w r6, r6, r10
    str.w r6, [r0], #4
    sbfx r11, r11, #0, #10
    add.w r7, r7, r11
    str.w r7, [r0], #4
    /* Add the first numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    sbfx r8, r8, #0, #10
    add.w r4, r4, r8
    str.w r4, [r0], #4
    sbfx r9, r9, #0, #10
    add.w r5, r5, r9
    str.w r5, [r0], #4
    sbfx r10, r10, #0, #10
    add.w r6, r6, r10
    str.w r6, [r0], #4
    sbfx r11, r11, #0, #10
    add.w r7, r7, r11
    str.w r7, [r0], #4
    /* Add the first numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    sbfx r8, r8, #0, #10
    add.w r4, r4, r8
    str.w r4, [r0], #4
    sbfx r9, r9, #0, #10
    add.w r5, r5, r9
    str.w r5, [r0], #4
    sbfx r10, r10, #0, #10
    add.w r6, r6, r10
    str.w r6, [r0], #4
    sbfx r11, r11, #0, #10
    add.w r7, r7, r11
    str.w r7, [r0], #4
    vmov r4, s0
    cmp.w r0, r4
    bne.w 1b
    pop.w {r4-r11, pc}
2:
    add.w r4, r0, #1024
    vmov s0, r4
1:
    /* Add the second numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    add.w r8, r8, #512
    add.w r4, r4, r8, asr #10
    str.w r4, [r0], #4
    add.w r9, r9, #512
    add.w r5, r5, r9, asr #10
    str.w r5, [r0], #4
    add.w r10, r10, #512
    add.w r6, r6, r10, asr #10
    str.w r6, [r0], #4
    add.w r11, r11, #512
    add.w r7, r7, r11, asr #10
    str.w r7, [r0], #4
    /* Add the second numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    add.w r8, r8, #512
    add.w r4, r4, r8, asr #10
    str.w r4, [r0], #4
    add.w r9, r9, #512
    add.w r5, r5, r9, asr #10
    str.w r5, [r0], #4
    add.w r10, r10, #512
    add.w r6, r6, r10, asr #10
    str.w r6, [r0], #4
    add.w r11, r11, #512
    add.w r7, r7, r11, asr #10
    str.w r7, [r0], #4
    /* Add the second numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    add.w r8, r8, #512
    add.w r4, r4, r8, asr #10
    str.w r4, [r0], #4
    add.w r9, r9, #512
    add.w r5, r5, r9, asr #10
    str.w r5, [r0], #4
    add.w r10, r10, #512
    add.w r6, r6, r10, asr #10
    str.w r6, [r0], #4
    add.w r11, r11, #512
    add.w r7, r7, r11, asr #10
    str.w r7, [r0], #4
    /* Add the second numbers of four pairs. */
    ldm.w r1!, {r8-r11}
    ldm.w r0, {r4-r7}
    add.w r8, r8, #512
    add.w r4, r4, r8, asr #10
    str.w r4, [r0], #4
    add.w r9, r9, #512
    add.w r5, r5, r9, asr #10
    str.w r5, [r0], #4
    add.w r10, r10, #512
    add.w r6, r6, r10, asr #10
    str.w r6, [r0], #4
    add.w r11, r11, #512
    add.w r7, r7, r11, asr #10
    str.w r7, [r0], #4
    vmov r4, s0
    cmp.w r0, r4
    bne.w 1b
    pop.w {r4-r11, pc}
    .size pqlab_round23_add_half_m4, . - pqlab_round23_add_half_m4

/* void pqlab_round23_hints_m4(uint32_t bits[8], const int32_t w[256], const int32_t change[256],
 *     int32_t gamma2);
 *
 * MakeHint (FIPS 204, algorithm 39): bit i tells whether w[i] and w[i] + change[i] differ in
 * their high parts. Declared in kernels/round23.h.
 *
 * On entry: r0 = bits, r1 = w, r2 = change, r3 = gamma2.
 * Registers:
 *   r0-r2   as on entry; a pointer may move through its array
 *   r3      2^47 / gamma2
 *   r12     2^15, which rounds
 *   r4-r7   four coefficients of w
 *   r8-r11  the same with their changes
 *   lr      the hints, which enter from the top
 *   s0      holds the address at which the loop ends
 * Bounds:
 *   A polynomial is 256 aligned words mod Q = 8380417.
 *   gamma2 is (Q - 1) / 88 or (Q - 1) / 32.
 *   In: |w|, |w + change| <= 7 Q / 8, and |change| < 2^18.
 */
    .section .text.pqlab_round23_hints_m4, "ax", %progbits
    .balign 4
    .global pqlab_round23_hints_m4
    .type pqlab_round23_hints_m4, %function
pqlab_round23_hints_m4:
    push.w {r4-r11, lr}
    /* Choose by gamma2: the code for (Q - 1) / 32 comes first. */
    cmp.w r3, #131072
    bcc.w 2f
    movw r3, #512
    movt r3, #8200
    mov.w r12, #32768
    b.w 3f
2:
    movw r3, #1409
    movt r3, #22550
    mov.w r12, #32768
3:
    add.w r4, r1, #1024
    vmov s0, r4
1:
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    /* Four hints: a carry if the two high parts differ. */
    ldm.w r1!, {r4-r7}
    ldm.w r2!, {r8-r11}
    add.w r8, r8, r4
    smmla r4, r4, r3, r12
    smmla r8, r8, r3, r12
    eor.w r4, r4, r8
    cmp.w r4, #65536
    rrx lr, lr
    add.w r9, r9, r5
    smmla r5, r5, r3, r12
    smmla r9, r9, r3, r12
    eor.w r5, r5, r9
    cmp.w r5, #65536
    rrx lr, lr
    add.w r10, r10, r6
    smmla r6, r6, r3, r12
    smmla r10, r10, r3, r12
    eor.w r6, r6, r10
    cmp.w r6, #65536
    rrx lr, lr
    add.w r11, r11, r7
    smmla r7, r7, r3, r12
    smmla r11, r11, r3, r12
    eor.w r7, r7, r11
    cmp.w r7, #65536
    rrx lr, lr
    str.w lr, [r0], #4
    vmov r4, s0
    cmp.w r1, r4
    bne.w 1b
    pop.w {r4-r11, pc}
    .size pqlab_round23_hints_m4, . - pqlab_round23_hints_m4
