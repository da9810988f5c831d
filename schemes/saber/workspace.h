/* Stack space for a vector, sized by the parameter set without a variable-length array. */
#ifndef PQLAB_SCHEMES_SABER_WORKSPACE_H
#define PQLAB_SCHEMES_SABER_WORKSPACE_H

#include "kernels/ct.h"
#include "schemes/saber/params.h"

#define PQLAB_SABER_ENTRY(work, job_type, element, l)                                              \
    __attribute__((noinline)) static void work##_##l(job_type job) {                               \
        element vector[l];                                                                         \
        work(job, vector);                                                                         \
        pqlab_wipe(vector, sizeof vector);                                                         \
    }

/* Defines work_with_vector(job), which calls work(job, vector) with job->set->l elements and then
 * wipes them. */
#define PQLAB_SABER_WITH_VECTOR(work, job_type, element)                                           \
    PQLAB_SABER_ENTRY(work, job_type, element, 2)                                                  \
    PQLAB_SABER_ENTRY(work, job_type, element, 3)                                                  \
    PQLAB_SABER_ENTRY(work, job_type, element, 4)                                                  \
    static inline __attribute__((always_inline)) void work##_with_vector(job_type job) {           \
        (job->set->l == 2 ? work##_2 : job->set->l == 3 ? work##_3 : work##_4)(job);               \
    }

#endif
