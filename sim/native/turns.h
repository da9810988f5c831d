// Decides which of the parties of a batch runs: the one that is furthest behind, so that it finds
// the others where their paths join. No result depends on this, only the speed.
#pragma once

#include <array>

#include "code_order.h"

namespace pqlab {

class Turns {
public:
    // How far on a party is. One in a deeper call is behind.
    using Key = u64;
    static constexpr Key kLast = ~Key{0};

    i32 depth = 0; // of calls, in the party that runs
    Key key = 0;   // of that party, when it was last worked out
    Key next_waiting = kLast;

    explicit Turns(const Flash &flash) : flash_(flash) {}

    void reset(u32 pc) {
        depth = 0;
        frames_.fill({pc, nullptr});
    }

    void note_call(u32 target) {
        Frame &callee = frames_[static_cast<u32>(++depth) % frames_.size()];
        if (callee.entry != target) {
            callee = {target, nullptr};
        }
    }

    [[gnu::always_inline]] void note_jump(const Instruction &in, u32 target) {
        if (in.calls()) {
            note_call(target);
        } else if (in.returns()) {
            depth--;
        }
    }

    // When the first lanes part. The function's entry may have been missed, or left by a jump.
    void anchor(u32 pc) {
        if (order().find(pc) == nullptr) {
            frame() = {pc, nullptr};
        }
    }

    // The key of a party that is about to run `pc`.
    Key locate(u32 pc) { return key = key_of(order().find(pc), pc); }

    // The same if it has come there from `from`. One that goes round a loop first waits for those
    // in its body.
    [[gnu::noinline]] Key arrive(u32 from, u32 to) {
        const CodeOrder &code = order();
        const CodeOrder::Ranks *ranks = code.find(to);
        key = key_of(ranks, to);
        if (ranks != nullptr && ranks->after_loop != 0) {
            const CodeOrder::Ranks *last = code.find(from);
            last = last != nullptr ? last : code.find(to - 4); // the call that has returned
            if (last != nullptr && last->own >= ranks->own) {
                key += ranks->after_loop - ranks->own;
            }
        }
        return key;
    }

    // After an instruction.
    bool must_yield(u32 from, u32 to) {
        return level() >= (next_waiting >> 32 << 32) && arrive(from, to) >= next_waiting;
    }

private:
    // Parties share these. The deepest runs, so it finds them as it left them.
    struct Frame {
        u32 entry;
        const CodeOrder *order;
    };

    Frame &frame() { return frames_[static_cast<u32>(depth) % frames_.size()]; }
    Key level() const { return Key{static_cast<u32>(INT32_MAX) - static_cast<u32>(depth)} << 32; }

    // Code that was not found goes first, by address.
    Key key_of(const CodeOrder::Ranks *ranks, u32 pc) const {
        return level() | (ranks != nullptr ? 1U << 31 | ranks->own : pc / 2);
    }

    const CodeOrder &order() {
        Frame &current = frame();
        if (current.order == nullptr) {
            current.order =
                &orders_.try_emplace(current.entry, flash_, current.entry).first->second;
        }
        return *current.order;
    }

    const Flash &flash_;
    std::array<Frame, 32> frames_{};
    std::unordered_map<u32, CodeOrder> orders_; // by entry
};

} // namespace pqlab
