#include "masked/gadgets/transpose.h"

#include "kernels/ct.h"

/* The portable twins: transposes the first `rows` rows, and writes the first `columns` columns. */
static void transpose(pqlab_share *share, size_t rows, size_t columns) {
    for (size_t b = 0; b < PQLAB_PLANE_WORDS; b++) {
        uint32_t words[PQLAB_SHARE_PLANES];
        for (size_t column = 0; column < columns; column++) {
            words[column] = 0;
            for (size_t row = 0; row < rows; row++) {
                words[column] |= (share->plane[row][b] >> column & 0x10001) << row;
            }
        }
        for (size_t column = 0; column < columns; column++) {
            share->plane[column][b] = words[column];
        }
    }
}

void pqlab_planes_transpose16_portable(pqlab_share *share) {
    transpose(share, 16, 16);
}

void pqlab_planes_gather4_portable(pqlab_share *share) {
    transpose(share, 16, 4);
}

void pqlab_planes_gather8_portable(pqlab_share *share) {
    transpose(share, 16, 8);
}

void pqlab_planes_scatter4_portable(pqlab_share *share) {
    transpose(share, 4, 16);
}

void pqlab_planes_scatter8_portable(pqlab_share *share) {
    transpose(share, 8, 16);
}

void pqlab_planes_unpack4_portable(pqlab_share *share, const uint8_t *in) {
    pqlab_share_unpack(share, in, 4);
    transpose(share, 16, 4);
}

void pqlab_planes_unpack8_portable(pqlab_share *share, const uint8_t *in) {
    pqlab_share_unpack(share, in, 8);
    transpose(share, 16, 8);
}

void pqlab_share_to_planes(pqlab_share *share, unsigned count) {
    if (count <= 4) {
        pqlab_planes_gather4(share);
    } else if (count <= 8) {
        pqlab_planes_gather8(share);
    } else {
        pqlab_planes_transpose16(share);
    }
}

void pqlab_share_unpack_planes(pqlab_share *out, const uint8_t *in, unsigned width) {
    if (width == 4) {
        pqlab_planes_unpack4(out, in);
    } else if (width == 8) {
        pqlab_planes_unpack8(out, in);
    } else {
        pqlab_share_unpack(out, in, width);
        pqlab_share_to_planes(out, width);
    }
}

static void clear_planes(pqlab_share *share, size_t from, size_t to) {
    pqlab_wipe(share->plane + from, (to - from) * sizeof(pqlab_plane));
}

void pqlab_share_from_planes(pqlab_share *share, unsigned count) {
    if (count <= 4) {
        clear_planes(share, count, 4);
        pqlab_planes_scatter4(share);
    } else if (count <= 8) {
        clear_planes(share, count, 8);
        pqlab_planes_scatter8(share);
    } else {
        clear_planes(share, count, PQLAB_SHARE_PLANES);
        pqlab_planes_transpose16(share);
    }
}
