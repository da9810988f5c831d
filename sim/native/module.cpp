// The entry of one build of the core. PQLAB_MODULE is its name.
#include <nanobind/nanobind.h>

void bind_core(nanobind::module_ &module);
void bind_glitches(nanobind::module_ &module);

#define PQLAB_ENTRY(name) NB_MODULE(name, module)

PQLAB_ENTRY(PQLAB_MODULE) { // NOLINT(performance-unnecessary-value-param)
    bind_core(module);
    bind_glitches(module);
}
