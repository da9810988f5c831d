/* The list of signature schemes. It names every set, so it has a file of its own. */
#include <pqlab/sig.h>

#include "schemes/names.h"

static const pqlab_sig *const sigs[] = {
#include "schemes/sig_sets.inc"
    NULL,
};

const pqlab_sig *pqlab_sig_at(size_t index) {
    return index < sizeof sigs / sizeof sigs[0] ? sigs[index] : NULL;
}

const pqlab_sig *pqlab_sig_find(const char *name) {
    for (size_t i = 0; name && pqlab_sig_at(i); i++) {
        if (pqlab_same_name(name, sigs[i]->name)) {
            return sigs[i];
        }
    }
    return NULL;
}
