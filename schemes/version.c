#include <pqlab/version.h>

const char *pqlab_version(void) {
    return PQLAB_VERSION_STRING;
}
