/* What the Neon back end has of its own; see kernels/backend.h and docs/neon.md. */
#ifndef PQLAB_KERNELS_NEON_CHOICES_H
#define PQLAB_KERNELS_NEON_CHOICES_H

#define PQLAB_KECCAK_PLAIN 1
#define PQLAB_KECCAK_WAYS 2
#define PQLAB_ASYMMETRIC 1
#define PQLAB_VECTOR_FIELDS 1

#define pqlab_wipe_frames_choice PQLAB_USE(pqlab_wipe_frames_neon)
#define pqlab_keccak_f1600_choice PQLAB_USE(pqlab_keccak_f1600_neon)
#define pqlab_keccak_f1600_pair_choice PQLAB_USE(pqlab_keccak_f1600_pair_neon)
#define pqlab_keccak_xor_lanes_choice PQLAB_USE(pqlab_keccak_xor_lanes_neon)
#define pqlab_keccak_extract_lanes_choice PQLAB_USE(pqlab_keccak_extract_lanes_neon)

#define pqlab_q3329_forward_choice PQLAB_USE(pqlab_q3329_forward_neon)
#define pqlab_q3329_inverse_choice PQLAB_USE(pqlab_q3329_inverse_neon)
#define pqlab_q3329_multiply_choice PQLAB_USE(pqlab_q3329_multiply_neon)
#define pqlab_q3329_twist_choice PQLAB_USE(pqlab_q3329_twist_neon)
#define pqlab_q3329_dot_twisted_choice PQLAB_USE(pqlab_q3329_dot_twisted_neon)
#define pqlab_q3329_subtract_choice PQLAB_USE(pqlab_q3329_subtract_neon)
#define pqlab_q3329_pack_choice PQLAB_USE(pqlab_q3329_pack_neon)
#define pqlab_q3329_unpack_choice PQLAB_USE(pqlab_q3329_unpack_neon)
#define pqlab_q3329_unreduced_choice PQLAB_USE(pqlab_q3329_unreduced_neon)
#define pqlab_q3329_compress_choice PQLAB_USE(pqlab_q3329_compress_neon)
#define pqlab_q3329_decompress_choice PQLAB_USE(pqlab_q3329_decompress_neon)
#define pqlab_q3329_add_message_choice PQLAB_USE(pqlab_q3329_add_message_neon)
#define pqlab_q3329_accept_choice PQLAB_USE(pqlab_q3329_accept_neon)
#define pqlab_q3329_multiply_block_choice PQLAB_USE(pqlab_q3329_multiply_block_neon)
#define pqlab_q3329_binomial2_choice PQLAB_USE(pqlab_q3329_binomial2_neon)
#define pqlab_q3329_add_binomial2_choice PQLAB_USE(pqlab_q3329_add_binomial2_neon)
#define pqlab_q3329_binomial3_choice PQLAB_USE(pqlab_q3329_binomial3_neon)

#define pqlab_ntt23_forward_choice PQLAB_USE(pqlab_ntt23_forward_neon)
#define pqlab_ntt23_inverse_choice PQLAB_USE(pqlab_ntt23_inverse_neon)
#define pqlab_ntt23_dot_choice PQLAB_USE(pqlab_ntt23_dot_neon)
#define pqlab_ntt23_combine_choice PQLAB_USE(pqlab_ntt23_combine_neon)
#define pqlab_pack23_choice PQLAB_USE(pqlab_pack23_neon)
#define pqlab_unpack23_choice PQLAB_USE(pqlab_unpack23_neon)
#define pqlab_pack23_split_choice PQLAB_USE(pqlab_pack23_split_neon)
#define pqlab_round23_pack_high_choice PQLAB_USE(pqlab_round23_pack_high_neon)
#define pqlab_round23_exceeds_choice PQLAB_USE(pqlab_round23_exceeds_neon)
#define pqlab_round23_add_half_choice PQLAB_USE(pqlab_round23_add_half_neon)
#define pqlab_round23_low_exceeds_choice PQLAB_USE(pqlab_round23_low_exceeds_neon)
#define pqlab_round23_hints_choice PQLAB_USE(pqlab_round23_hints_neon)
#define pqlab_uniform23_choice PQLAB_USE(pqlab_uniform23_neon)
#define pqlab_short23_choice PQLAB_USE(pqlab_short23_neon)
#define pqlab_sum23_add_uniform_choice PQLAB_USE(pqlab_sum23_add_uniform_neon)

#define pqlab_ntt25_forward_choice PQLAB_USE(pqlab_ntt25_forward_neon)
#define pqlab_ntt25_inverse_choice PQLAB_USE(pqlab_ntt25_inverse_neon)
#define pqlab_ntt25_multiply_add_choice PQLAB_USE(pqlab_ntt25_multiply_add_neon)
#define pqlab_ntt25_twist_choice PQLAB_USE(pqlab_ntt25_twist_neon)
#define pqlab_ntt25_multiply_add_twisted_choice PQLAB_USE(pqlab_ntt25_multiply_add_twisted_neon)
#define pqlab_ntt25_forward_quarter_choice PQLAB_USE(pqlab_ntt25_forward_quarter_neon)
#define pqlab_ntt25_multiply_add_quarter_choice PQLAB_USE(pqlab_ntt25_multiply_add_quarter_neon)
#define pqlab_fields_unpack_choice PQLAB_USE(pqlab_fields_unpack_neon)
#define pqlab_fields_binomial_choice PQLAB_USE(pqlab_fields_binomial_neon)
#define pqlab_fields_round_choice PQLAB_USE(pqlab_fields_round_neon)

/* Products for NTRU. */

/* Products for NTRU Prime. */

/* Sorting and inversion. */

/* The encodings of NTRU and NTRU Prime. */

/* SHA-512 and AES. */

#endif
