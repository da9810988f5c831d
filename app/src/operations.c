#include "app/src/operations.h"

static const operation_group *const groups[] = {
    &kem_operations,
    &seeded_kem_operations,
    &sig_operations,
#define GROUP(operations) &(operations),
#include "app/src/own_groups.inc"
#undef GROUP
    &keccak_operations,
#ifndef PQLAB_WITHOUT_MASKED
    &masked_hash_operations,
    &masked_kem_operations,
    &gadget_operations,
#ifndef PQLAB_WITHOUT_MLDSA_FAMILY
    &masked_sig_operations,
    &wide_gadget_operations,
#endif
#endif
    NULL,
};

const operation_group *operation_group_at(size_t index) {
    return index < sizeof groups / sizeof groups[0] ? groups[index] : NULL;
}

size_t operation_scheme_count(const operation_group *group) {
    size_t schemes = 0;
    while (group->scheme_at(schemes).name != NULL) {
        schemes++;
    }
    return schemes;
}

/* Counted once: a group finds its schemes by their names, and the shell's tables ask thousands of
 * times. */
static size_t group_size(const operation_group *const *group) {
    static size_t sizes[sizeof groups / sizeof groups[0]];
    size_t *size = &sizes[group - groups];
    if (*size == 0) {
        *size = operation_scheme_count(*group) * (*group)->row_count;
    }
    return *size;
}

bool operation_at(size_t index, operation *out) {
    for (const operation_group *const *group = groups; *group != NULL; group++) {
        if (index < group_size(group)) {
            const size_t rows = (*group)->row_count;
            out->scheme = (*group)->scheme_at(index / rows);
            out->row = &(*group)->rows[index % rows];
            return true;
        }
        index -= group_size(group);
    }
    return false;
}

size_t operation_count(void) {
    size_t count = 0;
    for (const operation_group *const *group = groups; *group != NULL; group++) {
        count += group_size(group);
    }
    return count;
}

size_t operation_buffer_count(const operation_row *row) {
    size_t count = 0;
    while (count < MAX_BUFFERS && row->buffers[count].name != NULL) {
        count++;
    }
    return count;
}

size_t operation_buffer_with(const operation_row *row, uint8_t flag) {
    size_t number = 0;
    while (number < MAX_BUFFERS && (row->buffers[number].flags & flag) == 0) {
        number++;
    }
    return number;
}

size_t verdict_bytes(const void *parameters) {
    (void)parameters;
    return 1;
}
