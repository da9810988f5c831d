// pqlab_analysis._native. Python checks what users pass; this checks only what keeps memory safe.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>
#include <type_traits>

#include "classes.h"
#include "power.h"
#include "sums.h"
#include "survey.h"

namespace nb = nanobind;

namespace pqlab {
namespace {

template <class T>
using Matrix = nb::ndarray<T, nb::ndim<2>, nb::device::cpu>;
template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T, std::size_t Dimensions>
using Output = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

void require(bool condition) {
    if (!condition) {
        throw std::invalid_argument("the arrays' shapes do not agree");
    }
}

template <class T>
Rows<T> rows_of(const Matrix<const T> &table, const Vector<std::int64_t> &chosen) {
    require(table.shape(1) == 1 || table.stride(1) == 1);
    const auto height = static_cast<std::int64_t>(table.shape(0));
    require(std::all_of(chosen.data(), chosen.data() + chosen.size(),
                        [height](std::int64_t row) { return 0 <= row && row < height; }));
    return {table.data(), table.stride(0), chosen.data(), chosen.size(), table.shape(1)};
}

Central central_of(const Matrix<double> &values, double count, std::size_t width) {
    require(values.shape(1) == width && (width == 1 || values.stride(1) == 1));
    return {values.data(), values.stride(0), count};
}

template <class Function>
void with_powers(std::size_t powers, const Function &function) {
    require(powers == 2 || powers == 4 || powers == 6);
    if (powers == 2) {
        function(std::integral_constant<int, 2>());
    } else if (powers == 4) {
        function(std::integral_constant<int, 4>());
    } else {
        function(std::integral_constant<int, 6>());
    }
}

#ifdef __x86_64__
template <class Loop>
__attribute__((target("avx2"))) void with_avx2(const Loop &loop) {
    loop();
}

template <class Loop>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"))) void with_avx512(const Loop &loop) {
    loop();
}
#endif

// Runs a loop that is always inlined, in the widest vectors that the CPU has.
template <class Loop>
void vectorised([[maybe_unused]] bool portable, const Loop &loop) {
#ifdef __x86_64__
    if (!portable && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
        with_avx512(loop);
        return;
    }
    if (!portable && __builtin_cpu_supports("avx2")) {
        with_avx2(loop);
        return;
    }
#endif
    loop();
}

template <class T>
void add(const Matrix<double> &values, double count, const Vector<double> &origin,
         const Matrix<const T> &table, const Vector<std::int64_t> &chosen, bool portable) {
    const Rows<T> rows = rows_of(table, chosen);
    const Central into = central_of(values, count, rows.width);
    require(origin.size() == rows.width);
    const nb::gil_scoped_release release;
    with_powers(values.shape(0), [&](auto powers) {
        vectorised(
            portable, [&]() __attribute__((always_inline)) {
                if constexpr (std::is_integral_v<T> && decltype(powers)::value == 2) {
                    add_integer_rows(rows, origin.data(), into);
                } else {
                    add_rows<T, decltype(powers)::value>(rows, origin.data(), into);
                }
            });
    });
}

void merge_sums(const Matrix<double> &values, double count, const Matrix<double> &other,
                double other_count, const Vector<double> &shift) {
    const Central into = central_of(values, count, shift.size());
    const Central from = central_of(other, other_count, shift.size());
    require(values.shape(0) == other.shape(0));
    const nb::gil_scoped_release release;
    with_powers(values.shape(0),
                [&](auto powers) { merge<powers>(into, from, shift.data(), shift.size()); });
}

template <class T>
void count(const Output<std::uint32_t, 2> &counts, const Vector<double> &low,
           const Vector<double> &scale, const Matrix<const T> &table,
           const Vector<std::int64_t> &chosen) {
    const Rows<T> rows = rows_of(table, chosen);
    require(low.size() == rows.width && scale.size() == rows.width);
    require(counts.shape(0) == rows.width && counts.shape(1) > 0);
    const nb::gil_scoped_release release;
    count_rows(rows, low.data(), scale.data(), counts.shape(1), counts.data());
}

template <class T, class Sum>
void add_classes(const Output<Sum, 4> &sums, const Output<double, 3> &spread,
                 const Vector<double> &origin, const Output<const std::uint16_t, 2> &labels,
                 const Matrix<const T> &table, const Vector<std::int64_t> &chosen, bool portable) {
    const Rows<T> rows = rows_of(table, chosen);
    const std::size_t tiles = (rows.width + kClassColumns - 1) / kClassColumns;
    const ClassSums<Sum> into = {sums.data(),   spread.data(), origin.data(),
                                 labels.data(), sums.shape(1), sums.shape(2)};
    require(sums.shape(0) == tiles && sums.shape(3) == kClassColumns && into.parts > 0);
    require(spread.size() == tiles * kSpreads * kClassColumns);
    require(origin.size() == tiles * kClassColumns);
    require(labels.shape(0) == into.parts && labels.shape(1) == rows.count);
    require(std::all_of(labels.data(), labels.data() + labels.size(),
                        [&](std::size_t label) { return label < into.classes; }));
    const nb::gil_scoped_release release;
    vectorised(
        portable, [&]() __attribute__((always_inline)) { add_by_class(rows, into); });
}

template <class Sum>
void weigh(const Output<double, 3> &weighed, const Output<const Sum, 4> &sums,
           const Output<const double, 2> &weights, bool portable) {
    const std::size_t parts = sums.shape(1);
    const std::size_t classes = sums.shape(2);
    require(sums.shape(3) == kClassColumns &&
            weighed.size() == sums.shape(0) * parts * kClassColumns);
    require(weights.shape(0) == parts && weights.shape(1) == classes);
    const nb::gil_scoped_release release;
    vectorised(
        portable, [&]() __attribute__((always_inline)) {
            for (std::size_t k = 0; k < sums.shape(0) * parts; k++) {
                weigh_squares(sums.data() + k * classes * kClassColumns,
                              weights.data() + k % parts * classes, classes,
                              weighed.data() + k * kClassColumns);
            }
        });
}

template <class T>
void survey(const Output<float, 2> &facts, const Output<std::uint64_t, 1> &prints,
            const Output<double, 1> &excess, const Matrix<const T> &table,
            const Vector<std::int64_t> &chosen, const Vector<T> &low, const Vector<T> &high,
            const Vector<Real<T>> &centre, const Vector<Real<T>> &inverse,
            const Vector<float> &weight, float most, std::size_t stride, bool portable) {
    const Rows<T> rows = rows_of(table, chosen);
    for (const std::size_t size :
         {excess.size(), low.size(), high.size(), centre.size(), inverse.size(), weight.size()}) {
        require(size == rows.width);
    }
    require(rows.width > 0 && stride >= kLanes && facts.shape(1) == kFacts);
    require(facts.shape(0) == table.shape(0) && prints.size() == table.shape(0));
    const Typical<T> typical = {low.data(),    high.data(), centre.data(), inverse.data(),
                                weight.data(), most,        stride};
    const nb::gil_scoped_release release;
    vectorised(
        portable, [&]() __attribute__((always_inline)) {
            survey_rows(rows, typical, facts.data(), prints.data(), excess.data());
        });
}

void predict(const Output<double, 1> &power, const Vector<std::uint32_t> &words, bool added,
             bool portable) {
    require(power.size() == words.size());
    const nb::gil_scoped_release release;
    vectorised(
        portable, [&]() __attribute__((always_inline)) {
            predict_power(words.data(), words.size(), added, power.data());
        });
}

template <class T>
void define_classes(nb::module_ &module) {
    const auto exact = nb::arg().noconvert();
    module.def("add_classes", add_classes<T, double>, exact, exact, exact, exact, exact, exact,
               nb::arg());
    if constexpr (std::is_integral_v<T>) {
        module.def("add_classes", add_classes<T, std::int32_t>, exact, exact, exact, exact, exact,
                   exact, nb::arg());
    }
}

template <class... T>
void define(nb::module_ &module) {
    const auto exact = nb::arg().noconvert();
    (module.def("add", add<T>, exact, nb::arg(), exact, exact, exact, nb::arg()), ...);
    (define_classes<T>(module), ...);
    module.attr("CLASS_COLUMNS") = kClassColumns;
    (module.def("count", count<T>, exact, exact, exact, exact, exact), ...);
    (module.def("survey", survey<T>, exact, exact, exact, exact, exact, exact, exact, exact, exact,
                exact, nb::arg(), nb::arg(), nb::arg()),
     ...);
    module.def("predict", predict, exact, exact, nb::arg(), nb::arg());
    module.def("weigh", weigh<double>, exact, exact, exact, nb::arg());
    module.def("weigh", weigh<std::int32_t>, exact, exact, exact, nb::arg());
    module.def("merge", merge_sums, exact, nb::arg(), exact, nb::arg(), exact);
}

} // namespace
} // namespace pqlab

NB_MODULE(_native, module) { // NOLINT(performance-unnecessary-value-param): nanobind's signature
    pqlab::define<std::int16_t, std::uint16_t, std::int8_t, std::uint8_t, float, double>(module);
}
