// What the register-to-register instructions compute (A7.7). Nothing here knows of time or leakage.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "instruction.h"

namespace pqlab {

constexpr u32 kFlagN = 1U << 31;
constexpr u32 kFlagZ = 1U << 30;
constexpr u32 kFlagC = 1U << 29;
constexpr u32 kFlagV = 1U << 28;
constexpr u32 kFlagQ = 1U << 27;
constexpr u32 kFlagsGe = 15U << 16;
constexpr u32 kFlagsNzcv = kFlagN | kFlagZ | kFlagC | kFlagV;

// Bit NZCV of each entry says whether that condition holds (A7.3).
constexpr u16 kConditionHolds[16] = {0xf0f0, 0x0f0f, 0xcccc, 0x3333, 0xff00, 0x00ff,
                                     0xaaaa, 0x5555, 0x0c0c, 0xf3f3, 0xaa55, 0x55aa,
                                     0x0a05, 0xf5fa, 0xffff, 0xffff};

constexpr bool condition_holds_for(u32 condition, u32 nzcv) {
    return ((kConditionHolds[condition] >> nzcv) & 1) != 0;
}

// Runs one instruction on the registers `r` and the flags `apsr`, changing neither.
template <int W>
class Arithmetic {
public:
    using V = Vec<W>;

    V low;   // for rd
    V high;  // for rd2
    V flags; // the new APSR, if run() returns true

    [[gnu::always_inline]] bool run(const Instruction &in, const V *r, const V &apsr,
                                    bool set_flags) {
        const V &n = in.rn == kNone ? kZero : r[in.rn];
        const V &m = in.rm == kNone ? kZero : r[in.rm];
        if (in.is_data_processing()) {
            data_processing(in, n, m, apsr, set_flags);
            return set_flags;
        }
        const V &a = in.ra == kNone ? kZero : r[in.ra];
        if (in.op >= Op::Multiply && in.op <= Op::MultiplyHigh) {
            return multiply(in, n, m, a, apsr, set_flags);
        }
        if (in.op >= Op::MultiplyLong && in.op <= Op::MultiplyAddAdd) {
            multiply_long(in, n, m, a, in.ra2 == kNone ? kZero : r[in.ra2]);
            return false;
        }
        return other(in, n, m, a, apsr, set_flags);
    }

    // What the barrel shifter gives, or null if the instruction has no use for it.
    const V *shifter_output(const Instruction &in, const V *r, const V &apsr) {
        if (in.op == Op::ShiftByRegister) {
            shift_by_register(in.shift, r[in.rn], r[in.rm], apsr);
            return &low;
        }
        if (in.rm == kNone || in.amount == 0 || in.op == Op::Parallel) {
            return nullptr;
        }
        if (in.op < Op::ExtractSigned || in.op == Op::Pack || in.op == Op::Saturate) {
            return &shift(in, r[in.rm], apsr);
        }
        // A bit field, or an extension's byte or halfword, is rotated into place.
        apply(
            shifted_,
            [k = in.op == Op::Insert ? 32U - in.amount : in.amount](u32 x) {
                return rotate_right(x, k);
            },
            r[in.rm]);
        return &shifted_;
    }

    static u32 magnitude(const Instruction &in, u32 x) {
        return in.has(kSigned) && static_cast<i32>(x) < 0 ? -x : x;
    }

private:
    static constexpr V kZero{};

    V shifted_;

    static constexpr u32 carry_of(u32 apsr) { return (apsr >> 29) & 1; }
    static constexpr u32 nz(u32 x) { return (x & kFlagN) | (x == 0 ? kFlagZ : 0); }
    static constexpr i32 half(u32 x, u32 shift) { return static_cast<i16>(x >> shift); }
    static constexpr u32 q_if(bool condition) { return condition ? kFlagQ : 0; }
    // Bit 31 says whether x + y overflowed.
    static constexpr u32 overflow(u32 x, u32 y) { return ~(x ^ y) & (x ^ (x + y)); }

    const V &shift(const Instruction &in, const V &m, const V &apsr) {
        const u32 k = in.amount;
        if (k == 0) {
            return m;
        }
        switch (in.shift) {
        case Shift::Lsl:
            apply(
                shifted_, [k](u32 x) { return x << k; }, m);
            break;
        case Shift::Lsr:
            apply(
                shifted_, [k](u32 x) { return x >> (k - 1) >> 1; }, m);
            break;
        case Shift::Asr:
            apply(
                shifted_, [j = std::min(k, 31U)](u32 x) { return static_cast<i32>(x) >> j; }, m);
            break;
        case Shift::Ror:
            apply(
                shifted_, [k](u32 x) { return x >> k | x << (32 - k); }, m);
            break;
        case Shift::Rrx:
            apply(
                shifted_, [](u32 x, u32 f) { return x >> 1 | carry_of(f) << 31; }, m, apsr);
            break;
        }
        return shifted_;
    }

    void logical_flags(const Instruction &in, const V &m, const V &apsr) {
        apply(
            flags, [](u32 x, u32 f) { return nz(x) | (f & ~(kFlagN | kFlagZ)); }, low, apsr);
        if (in.has(kRotated)) {
            apply(
                flags, [c = in.imm >> 2](u32 f) { return blend(kFlagC, c, f); }, flags);
        } else if (in.amount != 0) {
            const u32 last_out = in.shift == Shift::Lsl ? 32U - in.amount : in.amount - 1U;
            apply(
                flags, [=](u32 x, u32 f) { return blend(kFlagC, x >> last_out << 29, f); }, m,
                flags);
        }
    }

    // AddWithCarry: x ^ flip_x plus y ^ flip_y plus a carry of 0, 1 or the C flag.
    void add(const V &n, u32 flip_n, const V &b, u32 flip_b, u32 one, u32 use_c, const V &apsr,
             bool set_flags) {
        apply(
            low,
            [=](u32 x, u32 y, u32 f) {
                return (x ^ flip_n) + (y ^ flip_b) + one + (carry_of(f) & use_c);
            },
            n, b, apsr);
        if (set_flags) {
            apply(
                flags,
                [=](u32 x, u32 y, u32 sum, u32 f) {
                    x ^= flip_n;
                    y ^= flip_b;
                    const u32 carries = (x & y) | ((x | y) & ~sum);
                    const u32 overflows = ~(x ^ y) & (x ^ sum);
                    return nz(sum) | (carries >> 2 & kFlagC) | (overflows >> 3 & kFlagV) |
                           (f & ~kFlagsNzcv);
                },
                n, b, low, apsr);
        }
    }

    [[gnu::always_inline]] void data_processing(const Instruction &in, const V &n, const V &m,
                                                const V &apsr, bool set_flags) {
        if (in.rm == kNone) {
            apply(shifted_, [value = in.imm] { return value; });
        }
        const V &b = in.rm == kNone ? shifted_ : shift(in, m, apsr);
        constexpr u32 kNot = ~u32{0};
        switch (in.op) {
        case Op::And:
            apply(
                low, [](u32 x, u32 y) { return x & y; }, n, b);
            break;
        case Op::Eor:
            apply(
                low, [](u32 x, u32 y) { return x ^ y; }, n, b);
            break;
        case Op::Orr:
        case Op::Mov:
            apply(
                low, [](u32 x, u32 y) { return x | y; }, n, b);
            break;
        case Op::Orn:
        case Op::Mvn:
            apply(
                low, [](u32 x, u32 y) { return x | ~y; }, n, b);
            break;
        case Op::Bic:
            apply(
                low, [](u32 x, u32 y) { return x & ~y; }, n, b);
            break;
        case Op::Add:
            return add(n, 0, b, 0, 0, 0, apsr, set_flags);
        case Op::Adc:
            return add(n, 0, b, 0, 0, 1, apsr, set_flags);
        case Op::Sub:
            return add(n, 0, b, kNot, 1, 0, apsr, set_flags);
        case Op::Sbc:
            return add(n, 0, b, kNot, 0, 1, apsr, set_flags);
        default: // RSB
            return add(n, kNot, b, 0, 1, 0, apsr, set_flags);
        }
        if (set_flags) {
            logical_flags(in, m, apsr);
        }
    }

    struct Shifted {
        u32 value;
        u32 carry; // the last bit shifted out
    };

    // `shift(x, k - 1)` is used for amounts k from 1 to 255.
    template <class F>
    void shift_each(F shift, const V &n, const V &m, const V &apsr) {
#pragma GCC ivdep
        for (int i = 0; i < W; i++) {
            const u32 k = m[i] & 0xff;
            const Shifted out = shift(n[i], k - 1);
            const u32 moves = k != 0 ? ~u32{0} : 0;
            low[i] = blend(moves, out.value, n[i]);
            flags[i] =
                blend(kFlagN | kFlagZ | (kFlagC & moves), nz(low[i]) | out.carry << 29, apsr[i]);
        }
    }

    [[gnu::noinline]] void shift_by_register(Shift kind, const V &n, const V &m, const V &apsr) {
        const auto left = [](u32 x, u32 j) {
            const u32 almost = x << (j & 31) & (j < 32 ? ~u32{0} : 0);
            return Shifted{almost << 1, almost >> 31};
        };
        const auto right = [](u32 x, u32 j) {
            const u32 almost = x >> (j & 31) & (j < 32 ? ~u32{0} : 0);
            return Shifted{almost >> 1, almost & 1};
        };
        const auto signed_right = [](u32 x, u32 j) {
            const i32 almost = static_cast<i32>(x) >> std::min(j, 31U);
            return Shifted{static_cast<u32>(almost >> 1), static_cast<u32>(almost & 1)};
        };
        const auto around = [](u32 x, u32 j) {
            const u32 rotated = rotate_right(x, j + 1);
            return Shifted{rotated, rotated >> 31};
        };
        kind == Shift::Lsl   ? shift_each(left, n, m, apsr)
        : kind == Shift::Lsr ? shift_each(right, n, m, apsr)
        : kind == Shift::Asr ? shift_each(signed_right, n, m, apsr)
                             : shift_each(around, n, m, apsr);
    }

    // low = high + a; Q is set where that overflows.
    void accumulate(const V &a, const V &apsr) {
        apply(
            flags, [](u32 p, u32 x, u32 f) { return f | (overflow(p, x) >> 4 & kFlagQ); }, high, a,
            apsr);
        apply(
            low, [](u32 p, u32 x) { return p + x; }, high, a);
    }

    static i64 dual_product(u32 x, u32 y, u32 swap, bool subtract) {
        const i32 first = half(x, 0) * half(y, swap);
        const i32 second = half(x, 16) * half(y, 16 - swap);
        return subtract ? i64{first} - second : i64{first} + second;
    }

    [[gnu::noinline]] bool multiply(const Instruction &in, const V &n, const V &m, const V &a,
                                    const V &apsr, bool set_flags) {
        const u32 top_n = in.has(kTopN) ? 16 : 0;
        const u32 top_m = in.has(kTopM) ? 16 : 0;
        const bool subtract = in.has(kSubtract);
        switch (in.op) {
        case Op::Multiply:
            apply(
                low, [=](u32 x, u32 y, u32 z) { return subtract ? z - x * y : z + x * y; }, n, m,
                a);
            if (set_flags) {
                logical_flags(in, m, apsr);
            }
            return set_flags;
        case Op::MultiplyHalves:
            apply(
                high, [=](u32 x, u32 y) { return half(x, top_n) * half(y, top_m); }, n, m);
            accumulate(a, apsr);
            return in.ra != kNone;
        case Op::MultiplyWordByHalf:
            // (x * h) >> 16, from the two halves of x, stays within 32 bits.
            apply(
                high,
                [=](u32 x, u32 y) {
                    const i32 h = half(y, top_m);
                    return half(x, 16) * h + (static_cast<i32>(x & 0xffff) * h >> 16);
                },
                n, m);
            accumulate(a, apsr);
            return in.ra != kNone;
        case Op::MultiplyDual:
            apply(
                high, [=](u32 x, u32 y) { return dual_product(x, y, top_m, subtract); }, n, m);
            accumulate(a, apsr);
            // A product of 0x80000000 is +2^31, which overflows unless the addend is negative.
            apply(
                flags,
                [](u32 p, u32 x, u32 old, u32 f) {
                    return p == kFlagN ? old | (~x >> 4 & kFlagQ) : f;
                },
                high, a, apsr, flags);
            return in.ra != kNone || !subtract;
        default: // SMMUL, SMMLA, SMMLS
            apply(
                low,
                [=, round = u64{in.has(kRound)} << 31](u32 x, u32 y, u32 z) {
                    const u64 product = i64{static_cast<i32>(x)} * static_cast<i32>(y);
                    return ((u64{z} << 32) + (subtract ? -product : product) + round) >> 32;
                },
                n, m, a);
            return false;
        }
    }

    template <class F>
    void long_result(F product, const V &n, const V &m, const V &a, const V &a2) {
#pragma GCC ivdep
        for (int i = 0; i < W; i++) {
            const auto p = static_cast<u64>(product(n[i], m[i]));
            const u32 sum = static_cast<u32>(p) + a[i];
            low[i] = sum;
            high[i] = static_cast<u32>(p >> 32) + a2[i] + (sum < a[i] ? 1 : 0);
        }
    }

    [[gnu::noinline]] void multiply_long(const Instruction &in, const V &n, const V &m, const V &a,
                                         const V &a2) {
        const u32 top_n = in.has(kTopN) ? 16 : 0;
        const u32 top_m = in.has(kTopM) ? 16 : 0;
        const bool subtract = in.has(kSubtract);
        const auto unsigned_product = [](u32 x, u32 y) { return u64{x} * y; };
        if (in.op == Op::MultiplyLongHalves) {
            long_result([=](u32 x, u32 y) { return i64{half(x, top_n)} * half(y, top_m); }, n, m, a,
                        a2);
        } else if (in.op == Op::MultiplyLongDual) {
            long_result([=](u32 x, u32 y) { return dual_product(x, y, top_m, subtract); }, n, m, a,
                        a2);
        } else if (in.op == Op::MultiplyAddAdd) {
            long_result(unsigned_product, n, m, a, kZero);
            apply(
                low, [](u32 x, u32 y) { return x + y; }, low, a2);
            apply(
                high, [](u32 x, u32 sum, u32 y) { return x + (sum < y ? 1 : 0); }, high, low, a2);
        } else if (in.has(kSigned)) {
            long_result([](u32 x, u32 y) { return i64{static_cast<i32>(x)} * static_cast<i32>(y); },
                        n, m, a, a2);
        } else {
            long_result(unsigned_product, n, m, a, a2);
        }
    }

    // SADD16 and its 35 relatives. Each of the 32 / Bits elements adds, or subtracts if its bit of
    // `subtracts` is set.
    template <int Bits, bool Signed, ParallelMode Mode>
    void parallel_elements(const V &n, const V &m, const V &apsr, u32 subtracts) {
        constexpr u32 kMask = (1U << Bits) - 1;
        constexpr i32 kLeast = Signed ? -(1 << (Bits - 1)) : 0;
        const auto element = [](u32 x, int e) {
            x >>= e * Bits;
            return Signed ? sign_extend(x, Bits) : static_cast<i32>(x & kMask);
        };
#pragma GCC ivdep
        for (int i = 0; i < W; i++) {
            u32 packed = 0;
            u32 ge = 0;
#pragma GCC unroll 4
            for (int e = 0; e < 32 / Bits; e++) {
                const i32 negate = -static_cast<i32>((subtracts >> e) & 1);
                i32 x = element(n[i], e) + ((element(m[i], e) ^ negate) - negate);
                const i32 bar = Signed ? 0 : (1 << Bits) & ~negate;
                ge |= x >= bar ? (Bits == 8 ? 1U << e : 3U << (2 * e)) : 0;
                if constexpr (Mode == kSaturating) {
                    x = std::clamp(x, kLeast, kLeast + static_cast<i32>(kMask));
                } else if constexpr (Mode == kHalving) {
                    x >>= 1;
                }
                packed |= (static_cast<u32>(x) & kMask) << (e * Bits);
            }
            low[i] = packed;
            flags[i] = blend(kFlagsGe, ge << 16, apsr[i]);
        }
    }

    template <int Bits, bool Signed>
    void parallel_mode(u8 mode, const V &n, const V &m, const V &apsr, u32 subtracts) {
        if (mode == kWrapping) {
            parallel_elements<Bits, Signed, kWrapping>(n, m, apsr, subtracts);
        } else if (mode == kSaturating) {
            parallel_elements<Bits, Signed, kSaturating>(n, m, apsr, subtracts);
        } else {
            parallel_elements<Bits, Signed, kHalving>(n, m, apsr, subtracts);
        }
    }

    void parallel(const Instruction &in, const V &n, const V &m, const V &apsr) {
        const bool crossed = in.kind == kAddSubtract || in.kind == kSubtractAdd;
        const bool bytes = in.kind == kAdd8 || in.kind == kSub8;
        const u32 subtracts = crossed            ? (in.kind == kAddSubtract ? 1 : 2)
                              : in.kind >= kSub8 ? 15
                                                 : 0;
        apply(
            shifted_, [k = crossed ? 16U : 0U](u32 x) { return rotate_right(x, k); }, m);
        if (in.has(kSigned)) {
            bytes ? parallel_mode<8, true>(in.amount, n, shifted_, apsr, subtracts)
                  : parallel_mode<16, true>(in.amount, n, shifted_, apsr, subtracts);
        } else {
            bytes ? parallel_mode<8, false>(in.amount, n, shifted_, apsr, subtracts)
                  : parallel_mode<16, false>(in.amount, n, shifted_, apsr, subtracts);
        }
    }

    void saturate(const Instruction &in, const V &x, const V &apsr) {
        const u32 bits = in.kind - (in.has(kSigned) ? 1U : 0U);
        const auto most = static_cast<i32>((1U << bits) - 1);
        const i32 least = in.has(kSigned) ? ~most : 0;
        if (in.op == Op::Saturate) {
            apply(
                low, [=](u32 v) { return std::clamp(static_cast<i32>(v), least, most); }, x);
        } else {
            apply(
                low,
                [=](u32 v) {
                    return static_cast<u16>(std::clamp(half(v, 0), least, most)) |
                           static_cast<u32>(std::clamp(half(v, 16), least, most)) << 16;
                },
                x);
        }
        apply(
            flags, [](u32 before, u32 after, u32 f) { return f | q_if(before != after); }, x, low,
            apsr);
    }

    // QADD and its kin take rm first and double rn.
    void saturating_add(const Instruction &in, const V &n, const V &m, const V &apsr) {
        const auto clamp = [](i64 x) { return std::clamp<i64>(x, INT32_MIN, INT32_MAX); };
        for (int i = 0; i < W; i++) {
            const i64 scaled = i64{static_cast<i32>(n[i])} * (in.has(kDouble) ? 2 : 1);
            const i64 sum =
                static_cast<i32>(m[i]) + (in.has(kSubtract) ? -clamp(scaled) : clamp(scaled));
            low[i] = static_cast<u32>(clamp(sum));
            flags[i] = apsr[i] | q_if(clamp(scaled) != scaled || clamp(sum) != sum);
        }
    }

    void extend(const Instruction &in, const V &n, const V &m) {
        const u32 bits = in.kind == kExtendHalf ? 16 : 8;
        const u32 keep = in.has(kSigned) ? ~u32{0} : (1U << bits) - 1;
        const auto widen = [=](u32 x) { return static_cast<u32>(sign_extend(x, bits)) & keep; };
        apply(
            shifted_, [k = in.amount](u32 x) { return rotate_right(x, k); }, m);
        if (in.kind == kExtendTwoBytes) {
            apply(
                low,
                [=](u32 x, u32 y) {
                    return ((x + widen(y)) & 0xffff) | ((x >> 16) + widen(y >> 16)) << 16;
                },
                n, shifted_);
        } else {
            apply(
                low, [=](u32 x, u32 y) { return x + widen(y); }, n, shifted_);
        }
    }

    void reverse(u8 kind, const V &m) {
        const auto swap = [](u32 x, u32 mask, u32 k) { return (x & mask) << k | (x >> k & mask); };
        apply(
            low, [=](u32 x) { return swap(x, 0x00ff00ff, 8); }, m);
        if (kind == kReverseLowHalf) {
            apply(
                low, [](u32 x) { return half(x, 0); }, low);
        } else if (kind != kReverseInHalves) {
            apply(
                low, [](u32 x) { return rotate_right(x, 16); }, low);
        }
        if (kind == kReverseBits) {
            apply(
                low,
                [=](u32 x) {
                    return swap(swap(swap(x, 0x0f0f0f0f, 4), 0x33333333, 2), 0x55555555, 1);
                },
                low);
        }
    }

    static u32 sum_of_differences(u32 x, u32 y, u32 sum) {
        for (int k = 0; k < 32; k += 8) {
            sum += std::abs(static_cast<i32>(x >> k & 0xff) - static_cast<i32>(y >> k & 0xff));
        }
        return sum;
    }

    static u32 divide(const Instruction &in, u32 x, u32 y) {
        const u32 quotient = y == 0 ? 0 : magnitude(in, x) / magnitude(in, y);
        return in.has(kSigned) && static_cast<i32>(x ^ y) < 0 ? -quotient : quotient;
    }

    [[gnu::noinline]] bool other(const Instruction &in, const V &n, const V &m, const V &a,
                                 const V &apsr, bool set_flags) {
        const u32 lowest = in.amount;
        const u32 width = in.kind;
        switch (in.op) {
        case Op::ShiftByRegister:
            shift_by_register(in.shift, n, m, apsr);
            return set_flags;
        case Op::MoveTop:
            apply(
                low, [top = in.imm](u32 x) { return (x & 0xffff) | top; }, n);
            return false;
        case Op::ExtractSigned:
            apply(
                low, [=](u32 x) { return sign_extend(x >> lowest, width); }, m);
            return false;
        case Op::ExtractUnsigned:
            apply(
                low, [=](u32 x) { return x >> lowest & ~u32{0} >> (32 - width); }, m);
            return false;
        case Op::Insert:
            apply(
                low,
                [=](u32 x, u32 y) {
                    return blend(~u32{0} >> (32 - width) << lowest, y << lowest, x);
                },
                n, m);
            return false;
        case Op::Pack:
            apply(
                low,
                [from_n = in.shift == Shift::Lsl ? 0xffff : 0xffff0000](u32 x, u32 y) {
                    return blend(from_n, x, y);
                },
                n, shift(in, m, apsr));
            return false;
        case Op::Extend:
            extend(in, n, m);
            return false;
        case Op::Reverse:
            reverse(in.kind, m);
            return false;
        case Op::CountZeros:
            apply(
                low, [](u32 x) { return x == 0 ? 32 : __builtin_clz(x); }, m);
            return false;
        case Op::Select:
            // The multiplier spreads the four GE bits to the low bits of four bytes.
            apply(
                low,
                [](u32 x, u32 y, u32 f) {
                    return blend(((f >> 16 & 15) * 0x00204081 & 0x01010101) * 0xff, x, y);
                },
                n, m, apsr);
            return false;
        case Op::Saturate:
        case Op::SaturateHalves:
            saturate(in, shift(in, m, apsr), apsr);
            return true;
        case Op::SaturatingAdd:
            saturating_add(in, n, m, apsr);
            return true;
        case Op::Parallel:
            parallel(in, n, m, apsr);
            return in.amount == kWrapping;
        case Op::SumOfDifferences:
            apply(low, sum_of_differences, n, m, a);
            return false;
        case Op::MovePair:
            copy(low, n);
            copy(high, m);
            return false;
        default: // SDIV, UDIV
            apply(
                low, [&in](u32 x, u32 y) { return divide(in, x, y); }, n, m);
            return false;
        }
    }
};

} // namespace pqlab
