/* SPDX-License-Identifier: Apache-2.0 */
/* Includes the unmasked API. The masked one is in pqlab/masked_kem.h and pqlab/masked_sig.h. */
#ifndef PQLAB_PQLAB_H
#define PQLAB_PQLAB_H

#include <pqlab/kem.h>
#include <pqlab/random.h>
#include <pqlab/self_test.h>
#include <pqlab/sig.h>
#include <pqlab/stack.h>
#include <pqlab/status.h>
#include <pqlab/version.h>

#endif
