/* The list of KEMs. It names every set, so it has a file of its own. */
#include <pqlab/kem.h>

#include "schemes/names.h"

static const pqlab_kem *const kems[] = {
#include "schemes/kem_sets.inc"
    NULL,
};

const pqlab_kem *pqlab_kem_at(size_t index) {
    return index < sizeof kems / sizeof kems[0] ? kems[index] : NULL;
}

const pqlab_kem *pqlab_kem_find(const char *name) {
    for (size_t i = 0; name && pqlab_kem_at(i); i++) {
        if (pqlab_same_name(name, kems[i]->name)) {
            return kems[i];
        }
    }
    return NULL;
}
