#include "app/src/operations.h"

static const operation_group *const groups[] = {
    &kem_operations,
    &seeded_kem_operations,
    &sig_operations,
#define GROUP(operations) &(operations),
#include "app/src/own_groups.inc"
#undef GROUP
    &kem_self_tests,
    &sig_self_tests,
    &keccak_operations,
#ifndef PQLAB_WITHOUT_MASKED
    &masked_hash_operations,
    &masked_kem_operations,
    &masked_kem_self_tests,
    &gadget_operations,
#ifndef PQLAB_WITHOUT_MLDSA_FAMILY
    &masked_sig_operations,
    &masked_sig_self_tests,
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

operation_scheme scheme_with_bytes(operation_scheme (*scheme_at)(size_t index),
                                   size_t (*bytes)(const void *parameters), size_t index) {
    for (size_t i = 0;; i++) {
        const operation_scheme scheme = scheme_at(i);
        if (scheme.name == NULL || (bytes(scheme.parameters) > 0 && index-- == 0)) {
            return scheme;
        }
    }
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
