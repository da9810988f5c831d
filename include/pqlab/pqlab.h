/* The whole public API. */
#ifndef PQLAB_PQLAB_H
#define PQLAB_PQLAB_H

#include <pqlab/kem.h>
#include <pqlab/random.h>
#include <pqlab/sig.h>
#include <pqlab/status.h>

#endif
