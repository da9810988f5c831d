/* What the Cortex-M4 has of the kernels that it may do without; see kernels/backend.h. */
#ifndef PQLAB_KERNELS_CORTEX_M4_CHOICES_H
#define PQLAB_KERNELS_CORTEX_M4_CHOICES_H

/* Products for NTRU and NTRU Prime. */

/* Sorting and inversion. */

/* The encodings of NTRU and NTRU Prime. */

/* SHA-512 and AES. */

#endif
