/* Back ends opt in function by function.
 *
 * A kernel `x` always has a portable twin `x_portable`. Where a tuned version exists, its header
 * declares both with PQLAB_DECLARE_M4 and defines `x` as PQLAB_CHOOSE_M4(x).
 */
#ifndef PQLAB_KERNELS_BACKEND_H
#define PQLAB_KERNELS_BACKEND_H

#define PQLAB_DECLARE_M4(result, name, parameters)                                                 \
    result name##_portable parameters;                                                             \
    result name##_m4 parameters

#ifdef PQLAB_BACKEND_CORTEX_M4
#define PQLAB_CHOOSE_M4(name) name##_m4
#else
#define PQLAB_CHOOSE_M4(name) name##_portable
#endif

#endif
