/* SPDX-License-Identifier: Apache-2.0 */
/* How the library was built. The other headers include this.
 *
 * With CMake or Zephyr, a program sees the macros of the library's build: those of its back end and
 * its profile, PQLAB_WITHOUT_MASKED, and one such as PQLAB_WITHOUT_ML_KEM_512 for each set that it
 * lacks. An installed copy of this header defines them itself. In a build by hand, give your
 * program the same -D options as the library.
 */
#ifndef PQLAB_BUILD_H
#define PQLAB_BUILD_H

#ifdef PQLAB_CHOICE
#include PQLAB_CHOICE
#endif

#endif
