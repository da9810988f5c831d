/* A sorting network.
 *
 * What may leak: the count. No branch or address depends on the data.
 */
#ifndef PQLAB_KERNELS_SORT_H
#define PQLAB_KERNELS_SORT_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

enum { PQLAB_SORT_LENGTH = 832 };

/* Sorts the first `count` words upward, 1 to PQLAB_SORT_LENGTH of them, and may overwrite the rest.
 * `words` is aligned to 16 bytes. */
PQLAB_KERNEL(void, pqlab_sort, (int32_t words[PQLAB_SORT_LENGTH], size_t count));
#define pqlab_sort PQLAB_CHOOSE_LISTED(pqlab_sort)

#endif
