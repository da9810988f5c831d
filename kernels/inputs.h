/* Reading the caller's buffers so that no skipped instruction can send a store into them.
 *
 * If the instruction that sets a pointer is skipped, whatever its register held takes its place.
 * So the address of a key waits in memory. It is in a register only for the one call that reads
 * there, and that call is followed by pqlab_forget_addresses. The same goes for the ciphertext and
 * the output, since a key may lie just behind them.
 *
 * What may leak: addresses. What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_INPUTS_H
#define PQLAB_KERNELS_INPUTS_H

#include "kernels/bits.h"

typedef const uint8_t *volatile pqlab_input_address;

/* *address + offset, as the second argument of a call. It never passes through the register of the
 * first, which is where the call writes. */
PQLAB_TEMPLATE const uint8_t *pqlab_input_at(const pqlab_input_address *address, size_t offset) {
#ifdef __thumb2__
    register const uint8_t *input __asm__("r1");
    __asm__ volatile("ldr %0, %1\n\tadd %0, %2" : "=&r"(input) : "m"(*address), "r"(offset));
    return input;
#else
    return *address + offset;
#endif
}

/* Zeroes the registers that a call need not preserve. */
PQLAB_TEMPLATE void pqlab_forget_addresses(void) {
#ifdef __thumb2__
    __asm__ volatile(".syntax unified\n\tmovs r0, #0\n\tmovs r1, #0\n\tmovs r2, #0\n\t"
                     "movs r3, #0\n\tmov r12, r0\n\tmov lr, r0"
                     :
                     :
                     : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory");
#endif
}

/* *to = *address + offset. */
PQLAB_TEMPLATE void pqlab_input_pass(pqlab_input_address *to, const pqlab_input_address *address,
                                     size_t offset) {
    *to = pqlab_input_at(address, offset);
    pqlab_forget_addresses();
}

/* Copies a seed or a hash. A sponge would hold its address for much longer. */
PQLAB_TEMPLATE void pqlab_input_copy(uint8_t out[32], const pqlab_input_address *address,
                                     size_t offset) {
    const uint8_t *in = pqlab_input_at(address, offset);
    PQLAB_UNROLLED
    for (size_t i = 0; i < 32; i += 4) {
        pqlab_store32(out + i, pqlab_load32(in + i));
    }
    pqlab_forget_addresses();
}

#endif
