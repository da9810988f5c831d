/* The kernels of the `size` profile: loops of one round, lane or butterfly. Each keeps the contract
 * of the kernel that it is named after.
 *
 * On the Cortex-M4 and M3, `size` chooses these, and the portable twins of ML-KEM's and ML-DSA's
 * other kernels. kernels/backend.h reads the list.
 */
#ifndef PQLAB_KERNELS_SMALL_H
#define PQLAB_KERNELS_SMALL_H

#include <stddef.h>
#include <stdint.h>

PQLAB_KERNEL(void, pqlab_keccak_f1600_small, (uint32_t state[50]));
PQLAB_KERNEL(void, pqlab_keccak_xor_lanes_small,
             (uint32_t words[], const uint8_t *in, size_t lanes));
PQLAB_KERNEL(void, pqlab_keccak_extract_lanes_small,
             (uint8_t out[], const uint32_t *words, size_t lanes));
PQLAB_KERNEL(void, pqlab_ntt23_forward_small, (int32_t a[256]));
PQLAB_KERNEL(void, pqlab_ntt23_inverse_small, (int32_t a[256]));
PQLAB_KERNEL(size_t, pqlab_sum23_add_uniform_small,
             (uint8_t sum[], const int32_t b[], size_t wanted, const uint32_t state[50]));

#ifdef PQLAB_BACKEND_CORTEX_M4
#define pqlab_keccak_f1600_for_size PQLAB_USE(pqlab_keccak_f1600_small_m4)
#define pqlab_keccak_xor_lanes_for_size PQLAB_USE(pqlab_keccak_xor_lanes_small_m4)
#define pqlab_keccak_extract_lanes_for_size PQLAB_USE(pqlab_keccak_extract_lanes_small_m4)
#define pqlab_ntt23_forward_for_size PQLAB_USE(pqlab_ntt23_forward_small_m4)
#define pqlab_ntt23_inverse_for_size PQLAB_USE(pqlab_ntt23_inverse_small_m4)
#define pqlab_sum23_add_uniform_for_size PQLAB_USE(pqlab_sum23_add_uniform_small_m4)
#else
#define pqlab_keccak_f1600_for_size PQLAB_USE(pqlab_keccak_f1600_small_m3)
#define pqlab_keccak_xor_lanes_for_size PQLAB_USE(pqlab_keccak_xor_lanes_small_m3)
#define pqlab_keccak_extract_lanes_for_size PQLAB_USE(pqlab_keccak_extract_lanes_small_m3)
/* The other small kernels take long products, which end early on the Cortex-M3. */
#define pqlab_ntt23_forward_for_size PQLAB_USE(pqlab_ntt23_forward_portable)
#define pqlab_ntt23_inverse_for_size PQLAB_USE(pqlab_ntt23_inverse_portable)
#define pqlab_sum23_add_uniform_for_size PQLAB_USE(pqlab_sum23_add_uniform_portable)
#endif

#define pqlab_q3329_forward_for_size PQLAB_USE(pqlab_q3329_forward_portable)
#define pqlab_q3329_inverse_for_size PQLAB_USE(pqlab_q3329_inverse_portable)
#define pqlab_q3329_multiply_for_size PQLAB_USE(pqlab_q3329_multiply_portable)
#define pqlab_q3329_subtract_for_size PQLAB_USE(pqlab_q3329_subtract_portable)
#define pqlab_q3329_pack_for_size PQLAB_USE(pqlab_q3329_pack_portable)
#define pqlab_q3329_unpack_for_size PQLAB_USE(pqlab_q3329_unpack_portable)
#define pqlab_q3329_unreduced_for_size PQLAB_USE(pqlab_q3329_unreduced_portable)
#define pqlab_q3329_compress_for_size PQLAB_USE(pqlab_q3329_compress_portable)
#define pqlab_q3329_decompress_for_size PQLAB_USE(pqlab_q3329_decompress_portable)
#define pqlab_q3329_add_message_for_size PQLAB_USE(pqlab_q3329_add_message_portable)
#define pqlab_q3329_accept_for_size PQLAB_USE(pqlab_q3329_accept_portable)
#define pqlab_q3329_multiply_block_for_size PQLAB_USE(pqlab_q3329_multiply_block_portable)
#define pqlab_q3329_binomial2_for_size PQLAB_USE(pqlab_q3329_binomial2_portable)
#define pqlab_q3329_add_binomial2_for_size PQLAB_USE(pqlab_q3329_add_binomial2_portable)
#define pqlab_q3329_binomial3_for_size PQLAB_USE(pqlab_q3329_binomial3_portable)

#define pqlab_ntt23_dot_for_size PQLAB_USE(pqlab_ntt23_dot_portable)
#define pqlab_ntt23_combine_for_size PQLAB_USE(pqlab_ntt23_combine_portable)
#define pqlab_pack23_for_size PQLAB_USE(pqlab_pack23_portable)
#define pqlab_unpack23_for_size PQLAB_USE(pqlab_unpack23_portable)
#define pqlab_pack23_split_for_size PQLAB_USE(pqlab_pack23_split_portable)
#define pqlab_round23_pack_high_for_size PQLAB_USE(pqlab_round23_pack_high_portable)
#define pqlab_round23_exceeds_for_size PQLAB_USE(pqlab_round23_exceeds_portable)
#define pqlab_round23_add_half_for_size PQLAB_USE(pqlab_round23_add_half_portable)
#define pqlab_round23_low_exceeds_for_size PQLAB_USE(pqlab_round23_low_exceeds_portable)
#define pqlab_round23_hints_for_size PQLAB_USE(pqlab_round23_hints_portable)
#define pqlab_short23_for_size PQLAB_USE(pqlab_short23_portable)
#define pqlab_uniform23_for_size PQLAB_USE(pqlab_uniform23_portable)

#endif
