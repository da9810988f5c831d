#include "code_order.h"

#include <unordered_map>

namespace pqlab {
namespace {

constexpr std::size_t kMostNodes = 1 << 16;
constexpr u32 kDeepestLoop = 32;

struct Node {
    u32 address = 0;
    u32 in_it = 0;              // instructions of an IT block, from this one on
    std::vector<u32> unvisited; // the addresses of successors
    std::vector<u32> predecessors;
};

// The table's length is not encoded, but it ends where its first target begins.
void add_table_targets(const Flash &flash, u32 table, u32 bytes, std::vector<u32> &targets) {
    u32 end = table + 256 * bytes;
    for (u32 at = table; at < end && Flash::contains(at); at += bytes) {
        const u32 target = table + 2 * (flash.word(at) >> 8 * (at & 3) & ~(~0U << 8 * bytes));
        if (target > at) {
            targets.push_back(target);
            end = std::min(end, target);
        }
    }
}

std::vector<u32> successors(const Flash &flash, const Instruction &in, u32 address, bool in_it) {
    std::vector<u32> found;
    const bool is_branch = in.op == Op::Branch || in.op == Op::CompareBranch;
    if (is_branch) {
        found.push_back(address + 4 + in.imm);
    } else if (in.op == Op::TableBranch && in.rn == kPc) {
        add_table_targets(flash, address + 4, in.kind, found);
    }
    const bool conditional =
        in_it || in.op == Op::CompareBranch || (is_branch && in.kind != kAlways);
    if (in.op < Op::Breakpoint && (!in.may_jump() || in.calls() || conditional)) {
        found.push_back(address + in.size);
    }
    return found;
}

// The nodes in reverse postorder, which their predecessors refer to.
std::vector<Node> explore(const Flash &flash, u32 entry) {
    std::vector<Node> nodes;
    std::unordered_map<u32, u32> numbers;
    std::vector<u32> path;
    std::vector<u32> finished;
    const auto visit = [&](u32 address, u32 in_it) -> Node * {
        const Instruction *in = flash.instruction(address);
        if (in == nullptr || ((address ^ entry) & Flash::kBase) != 0 ||
            nodes.size() == kMostNodes) {
            return nullptr;
        }
        const auto [number, is_new] = numbers.try_emplace(address, nodes.size());
        if (is_new) {
            path.push_back(number->second);
            nodes.push_back({address, in_it, successors(flash, *in, address, in_it != 0), {}});
        }
        return &nodes[number->second];
    };
    visit(entry, 0);
    while (!path.empty()) {
        const u32 from = path.back();
        Node &node = nodes[from];
        if (node.unvisited.empty()) {
            finished.push_back(from);
            path.pop_back();
            continue;
        }
        const u32 address = node.unvisited.back();
        node.unvisited.pop_back();
        const Instruction &in = *flash.instruction(node.address);
        const u32 in_it = in.op == Op::IfThen ? 4 - __builtin_ctz((in.imm & 15) | 16)
                                              : std::max(node.in_it, 1U) - 1;
        if (Node *next = visit(address, in_it)) {
            next->predecessors.push_back(from);
        }
    }

    std::vector<u32> places(nodes.size());
    std::vector<Node> sorted;
    for (auto number = finished.rbegin(); number != finished.rend(); ++number) {
        places[*number] = static_cast<u32>(sorted.size());
        sorted.push_back(std::move(nodes[*number]));
    }
    for (Node &node : sorted) {
        for (u32 &predecessor : node.predecessors) {
            predecessor = places[predecessor];
        }
    }
    return sorted;
}

class Ranker {
public:
    std::vector<CodeOrder::Ranks> ranks;

    explicit Ranker(const std::vector<Node> &nodes)
        : ranks(nodes.size()), nodes_(nodes), met_from_(nodes.size(), ~u32{0}) {}

    // Ranks a node. If it is the head of a loop, the loop's body comes next.
    void rank(u32 head, u32 depth) {
        if (ranks[head].own != 0) {
            return;
        }
        ranks[head].own = next_++;
        const std::vector<u32> &sources = nodes_[head].predecessors;
        if (std::any_of(sources.begin(), sources.end(), [head](u32 x) { return x >= head; })) {
            for (const u32 node : depth < kDeepestLoop ? body(head) : std::vector<u32>{}) {
                rank(node, depth + 1);
            }
            ranks[head].after_loop = next_++;
        }
    }

private:
    // The later nodes that lead back to `head`, in order.
    std::vector<u32> body(u32 head) {
        std::vector<u32> found{head};
        for (std::size_t i = 0; i < found.size(); i++) {
            for (const u32 node : nodes_[found[i]].predecessors) {
                if (node > head && ranks[node].own == 0 && met_from_[node] != head) {
                    met_from_[node] = head;
                    found.push_back(node);
                }
            }
        }
        std::sort(found.begin(), found.end());
        return found;
    }

    const std::vector<Node> &nodes_;
    std::vector<u32> met_from_;
    u32 next_ = 1;
};

} // namespace

CodeOrder::CodeOrder(const Flash &flash, u32 entry) {
    const std::vector<Node> nodes = explore(flash, entry);
    first_ = entry;
    for (const Node &node : nodes) {
        first_ = std::min(first_, node.address);
    }
    Ranker ranker(nodes);
    for (u32 i = 0; i < nodes.size(); i++) {
        ranker.rank(i, 0);
        const std::size_t index = (nodes[i].address - first_) / 2;
        ranks_.resize(std::max(ranks_.size(), index + 1));
        ranks_[index] = ranker.ranks[i];
    }
}

} // namespace pqlab
