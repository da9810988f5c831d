/* Runs one job on the masked Keccak, alike on the host and on the simulated Cortex-M4. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "masked/gadgets/sha3.h"

enum operation { PERMUTE_BYTES, SHA3_512, SPONGE, PERMUTE_SHARES };
enum { BUFFER_BYTES = 512, MAX_STAGES = 32 };

/* Mirrored by Job in conftest.py. */
struct job {
    uint32_t operation, status, random_fails, random_drawn;
    uint32_t rate, suffix, length, public_length, out_length;
    uint32_t chunk; /* the most bytes in one call of the sponge */
    uint32_t skew;  /* where data starts in each buffer */
    uint32_t in_place, null_index, stage_count;
    uint8_t stages[MAX_STAGES];
    uint8_t random[PQLAB_KECCAK_BYTES];
    uint8_t in[2][BUFFER_BYTES], public_in[BUFFER_BYTES], out[2][BUFFER_BYTES];
} job;

void pqlab_lab_stage(pqlab_stage stage) {
    if (job.stage_count < MAX_STAGES) {
        job.stages[job.stage_count++] = (uint8_t)stage;
    }
}

/* When it fails it still writes, as a source that breaks midway would. */
static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    for (size_t i = 0; i < length; i++) {
        out[i] = job.random[job.random_drawn++ % sizeof job.random];
    }
    return (int)job.random_fails;
}

static const pqlab_random masks = {fill, NULL};

static size_t next_chunk(size_t done, size_t length) {
    return length - done < job.chunk ? length - done : job.chunk;
}

static pqlab_status run_sponge(uint8_t *out0, uint8_t *out1, const uint8_t *in0,
                               const uint8_t *in1) {
    pqlab_masked_sponge sponge;
    const pqlab_status status = pqlab_masked_sponge_init(&sponge, job.rate, &masks);
    if (status != PQLAB_OK) {
        return status;
    }
    for (size_t i = 0; i < job.length; i += job.chunk) {
        pqlab_masked_sponge_absorb(&sponge, in0 + i, in1 + i, next_chunk(i, job.length));
    }
    pqlab_masked_sponge_absorb_public(&sponge, job.public_in + job.skew, job.public_length);
    pqlab_masked_sponge_finish(&sponge, (uint8_t)job.suffix);
    for (size_t i = 0; i < job.out_length; i += job.chunk) {
        pqlab_masked_sponge_squeeze(&sponge, out0 + i, out1 + i, next_chunk(i, job.out_length));
    }
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

static pqlab_status permute_shares(void) {
    static pqlab_masked_keccak state;
    for (size_t i = 0; i < 2; i++) {
        pqlab_copy((uint8_t *)state.share[i], job.in[i], PQLAB_KECCAK_BYTES);
    }
    pqlab_masked_keccak_f1600(&state);
    for (size_t i = 0; i < 2; i++) {
        pqlab_copy(job.out[i], (const uint8_t *)state.share[i], PQLAB_KECCAK_BYTES);
    }
    return PQLAB_OK;
}

void run_job(void) {
    static const pqlab_random no_fill = {NULL, NULL};
    uint8_t *buffers[4] = {job.out[0] + job.skew, job.out[1] + job.skew, job.in[0] + job.skew,
                           job.in[1] + job.skew};
    const pqlab_random *source = &masks;
    if (job.in_place) {
        buffers[0] = buffers[2];
        buffers[1] = buffers[3];
    }
    /* Counted from 1: the four buffers, the source, its function. */
    if (job.null_index > 4) {
        source = job.null_index == 5 ? NULL : &no_fill;
    } else if (job.null_index > 0) {
        buffers[job.null_index - 1] = NULL;
    }
    switch (job.operation) {
    case PERMUTE_BYTES:
        job.status =
            pqlab_masked_keccak_f1600_bytes(buffers[0], buffers[1], buffers[2], buffers[3], source);
        break;
    case SHA3_512:
        job.status = pqlab_masked_sha3_512(buffers[0], buffers[1], buffers[2], buffers[3],
                                           job.length, source);
        break;
    case SPONGE:
        job.status = run_sponge(buffers[0], buffers[1], buffers[2], buffers[3]);
        break;
    default:
        job.status = permute_shares();
    }
}

#if __STDC_HOSTED__
#include <stdio.h>

int main(void) {
    while (fread(&job, sizeof job, 1, stdin) == 1) {
        run_job();
        if (fwrite(&job, sizeof job, 1, stdout) != 1 || fflush(stdout) != 0) {
            return 1;
        }
    }
    return 0;
}
#endif
