// The Python face of fault injection. pqlab_sim/_core_portable.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "glitch/sweep.h"

namespace nb = nanobind;
using namespace pqlab;

namespace {

using Numbers = nb::ndarray<const u32, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

struct Call {
    Call(const Machine &machine, u32 length, std::vector<Region> outputs, u32 budget)
        : baseline(machine, length, std::move(outputs), budget), program(make_program(baseline)) {}

    Baseline baseline;
    std::vector<Line> program;
};

struct CallSweeper {
    explicit CallSweeper(const Call &call)
        : baseline(call.baseline), sweeper(call.baseline, call.program) {}

    const Baseline &baseline;
    Sweeper sweeper;
};

// A read-only view that keeps the call alive.
template <class T>
auto by_time(std::vector<T> Baseline::*member) {
    return [member](Call &call) {
        const std::vector<T> &values = call.baseline.*member;
        return nb::ndarray<nb::numpy, const T, nb::ndim<1>>(values.data(), {values.size()});
    };
}

void make_call(Call *self, const Machine &machine, u32 length,
               const std::vector<std::pair<u32, u32>> &spans, u32 budget) {
    std::vector<Region> outputs;
    const Ram<1> &ram = machine.core.ram;
    for (const auto &[base, size] : spans) {
        const u32 last = base + size - 1;
        if (size == 0 || ram.index(base) == Ram<1>::kAbsent ||
            ram.index(last) != ram.index(base) + (last / 4 - base / 4)) {
            throw std::invalid_argument("an output is not all in RAM");
        }
        outputs.push_back({base, size});
    }
    if (budget < length || length > u32{1} << 31) {
        throw std::invalid_argument("the call is too long for its budget");
    }
    const nb::gil_scoped_release unlocked;
    new (self) Call(machine, length, std::move(outputs), budget);
}

nb::tuple sweep(CallSweeper &self, u8 number, const Numbers &times, const Numbers &choices,
                bool plainly) {
    const auto kind = static_cast<GlitchKind>(number);
    if (kind > GlitchKind::Zero || times.size() != choices.size()) {
        throw std::invalid_argument("no such glitches");
    }
    std::vector<Glitch> glitches;
    for (std::size_t i = 0; i < times.size(); i++) {
        if (times(i) >= self.baseline.length() ||
            (kind != GlitchKind::Skip && (self.baseline.traits[times(i)] & kHasResult) == 0)) {
            throw std::invalid_argument("there is nothing to strike at that time");
        }
        glitches.push_back({times(i), choices(i)});
    }
    Endings endings;
    {
        const nb::gil_scoped_release unlocked;
        endings = self.sweeper.run(kind, glitches, plainly);
    }
    nb::list outputs;
    for (const Distinct &output : endings.outputs) {
        nb::list values;
        for (const std::string *value : output.values) {
            values.append(nb::bytes(value->data(), value->size()));
        }
        outputs.append(values);
    }
    return nb::make_tuple(nb::bytes(endings.rows.data(), 4 * endings.rows.size()), outputs);
}

} // namespace

void bind_glitches(nb::module_ &module) {
    nb::class_<Call>(module, "Baseline")
        .def("__init__", make_call)
        .def_prop_ro("pcs", by_time(&Baseline::pcs))
        .def_prop_ro("traits", by_time(&Baseline::traits))
        .def_prop_ro("suits_lanes", [](const Call &call) { return call.baseline.suits_lanes; });
    nb::class_<CallSweeper>(module, "Sweeper")
        .def(nb::init<const Call &>(), nb::keep_alive<1, 2>())
        .def("run", sweep);
}
