#include <algorithm>
#include <cmath>

#include "compiler/codegen/cost.hpp"
#include "compiler/codegen/schedule.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/rewriter.hpp"

namespace cardumen::codegen {
namespace {

using ir::Id;
using ir::Ids;
using ir::Op;

/// The limit of a CUDA grid's third axis.
constexpr double kMostParts = 65535;

/// With so many items, a warp for each keeps any GPU busy several times over.
constexpr int kEnoughItems = 16384;

/// Which kernel runs each node of a stage. Odd kernels run one long loop each, and even ones what lies between. Only a
/// loop that is inside nothing but `when`s can be taken out.
class Fission {
 public:
  struct Span {
    int first = 0;
    int last = 0;  // the kernel that has its results
  };

  Fission(ir::Module& module, const ir::Program& stage)
      : spans(stage.nodes.size()), module_(module), stage_(stage), cost_(module, stage), last_use_(stage.nodes.size()) {
    assign(stage.root);
    if (parts.size() > 1) place_what_is_carried(stage.root);
  }

  /// Whether every kernel can compute a value for itself.
  [[nodiscard]] bool is_repeatable(Id id) const {
    const ir::Node& node = stage_[id];
    const bool is_setting = node.op == Op::load && ir::is_read_only(module_.buffers[node.literal].space) &&
                            stage_.number(node.args[0]) && stage_.number(node.args[1]);
    return is_setting || node.op == Op::constant || node.op == Op::input;
  }

  [[nodiscard]] bool is_long_loop(Id id) const { return ir::is_parallel(stage_[id].op) && spans[id].first % 2 == 1; }

  std::vector<Span> spans;
  std::vector<int> parts{1};                         // of an item, in each kernel
  std::map<Id, std::pair<ir::BufferId, int>> slots;  // of the values that later kernels use
  std::map<Id, ir::BufferId> totals;                 // of the blocks of each result of a long reduce

 private:
  [[nodiscard]] int now() const { return static_cast<int>(parts.size()) - 1; }

  [[nodiscard]] double parts_of(Id id) const {
    const ir::Node& node = stage_[id];
    if (node.op == Op::map) return std::ceil(cost_.length_of(id) / ir::kTermsPerBlock);
    return node.op == Op::reduce && node.literal == ir::kOuterLoop ? cost_.length_of(id) : 1;
  }

  void assign(const ir::Region& region) {
    for (const Id id : region.body) {
      const ir::Node& node = stage_[id];
      const double count = parts_of(id);
      if (count > 1 && count <= kMostParts) parts.push_back(static_cast<int>(count));
      spans[id].first = now();
      if (node.op == Op::when) assign(node.region);
      stage_.walk({.parameters = {}, .body = {id}, .yields = {}}, [&](Id inner) {
        if (node.op != Op::when) note_uses(stage_[inner], now());
      });
      if (now() % 2 == 1) parts.push_back(1);
      // The defaults and the yields of a `when` are needed in its last kernel.
      if (node.op == Op::when) note_uses(node, now());
      spans[id].last = now();
    }
  }

  void note_uses(const ir::Node& node, int kernel) {
    for (const Ids* used : {&node.args, &node.region.yields}) {
      for (const Id id : *used) last_use_[id] = kernel;
    }
    if (!ir::names_buffer(node.op) || module_.buffers[node.literal].space != ir::Space::local) return;
    if (first_access_.try_emplace(node.literal, kernel).first->second != kernel) {
      module_.buffers[node.literal].space = ir::Space::carried;
    }
  }

  void place_what_is_carried(const ir::Region& region) {
    for (const Id id : region.body) {
      const ir::Node& node = stage_[id];
      if (node.op == Op::when) place_what_is_carried(node.region);
      for (const Id value : node.type == ir::Type::none ? node.results : Ids{id}) {
        const ir::Type type = stage_[value].type == ir::Type::boolean ? ir::Type::i32 : stage_[value].type;
        if (is_long_loop(id)) {
          const int blocks = parts[static_cast<std::size_t>(spans[id].first)];
          totals[value] = module_.add({"totals", type, ir::Space::carried, static_cast<std::uint64_t>(blocks)});
        }
        if (last_use_[value] <= spans[id].last || is_repeatable(id)) continue;
        if (!by_type_.contains(type)) by_type_[type] = module_.add({"carried", type, ir::Space::carried, 0});
        slots[value] = {by_type_[type], static_cast<int>(module_.buffers[by_type_[type]].size++)};
      }
    }
  }

  ir::Module& module_;
  const ir::Program& stage_;
  CostModel cost_;
  std::vector<int> last_use_;
  std::map<std::uint64_t, int> first_access_;
  std::map<ir::Type, ir::BufferId> by_type_;
};

class KernelWriter : public ir::Rewriter {
 public:
  KernelWriter(const ir::Program& from, ir::Builder& to, const Fission& fission, int kernel)
      : Rewriter(from, to), fission_(fission), kernel_(kernel) {}

 private:
  void rewrite(Id id) override {
    const ir::Node& node = from[id];
    const auto [first, last] = fission_.spans[id];
    if (is_inside_ || node.op == Op::allocate || fission_.is_repeatable(id)) return copy(id);
    if (first > kernel_) return;
    const Ids defined = node.type == ir::Type::none ? node.results : Ids{id};
    if (last < kernel_) return restore(defined);
    if (last > kernel_) return node.op == Op::when ? enter(node) : write_part(id);
    if (fission_.is_long_loop(id)) {
      add_up_totals(id);
    } else {
      is_inside_ = first == last;
      copy(id);
      is_inside_ = false;
    }
    save(defined);
  }

  /// For a `when` whose results a later kernel makes.
  void enter(const ir::Node& node) {
    to.nest({.op = Op::when, .args = {value(node.args[0])}, .literal = node.literal}, [&](const Ids& none) {
      rewrite_region(node.region, none);
      return none;
    });
  }

  void write_part(Id id) {
    const ir::Node& node = from[id];
    const Id part = to.input(ir::Input::part);
    is_inside_ = true;
    if (node.op == Op::reduce) {
      for (auto result = node.results.begin(); const Id total : rewrite_region(node.region, {part})) {
        to.store(fission_.totals.at(*result++), to.index(0), part, total);
      }
    } else {
      // The count may differ from its estimate, so the parts share out whatever it is, in whole warps.
      const Id count = value(node.args[0]);
      const Id share = to.apply(Op::div, {count, to.index(fission_.parts[static_cast<std::size_t>(kernel_)])});
      const Id length =
          to.apply(Op::bit_and, {to.apply(Op::add, {share, to.index(ir::kSlots)}), to.index(-ir::kSlots)});
      const Id start = to.apply(Op::mul, {part, length});
      const Id own = to.apply(Op::min, {to.apply(Op::sub, {count, start}), length});
      to.nest({.op = Op::map, .args = {own}}, [&](const Ids& index) {
        return rewrite_region(node.region, {to.apply(Op::add, {start, index[0]})});
      });
    }
    is_inside_ = false;
  }

  void add_up_totals(Id id) {
    const ir::Node& node = from[id];
    if (node.op == Op::map) return;
    bind(node.results,
         to.nest({.op = Op::reduce, .args = values(node.args), .combiners = node.combiners}, [&](const Ids& block) {
           Ids terms;
           for (const Id result : node.results) {
             terms.push_back(to.load(fission_.totals.at(result), to.index(0), block[0]));
           }
           return terms;
         }));
  }

  void save(const Ids& ids) {
    for (const Id id : ids) {
      if (!fission_.slots.contains(id)) continue;
      const auto [buffer, position] = fission_.slots.at(id);
      const bool is_truth = from[id].type == ir::Type::boolean;
      to.store(buffer, to.index(0), to.index(position),
               is_truth ? to.apply(Op::select, {value(id), to.index(1), to.index(0)}) : value(id));
    }
  }

  void restore(const Ids& ids) {
    for (const Id id : ids) {
      if (!fission_.slots.contains(id)) continue;
      const auto [buffer, position] = fission_.slots.at(id);
      const Id saved = to.load(buffer, to.index(0), to.index(position));
      bind(id, from[id].type == ir::Type::boolean ? to.apply(Op::not_equal, {saved, to.index(0)}) : saved);
    }
  }

  const Fission& fission_;
  int kernel_;
  bool is_inside_ = false;  // a node that belongs to one kernel as a whole
};

}  // namespace

std::vector<Piece> split_over_grid(ir::Module& module, ir::Program stage) {
  if (stage.items >= kEnoughItems) return {{std::move(stage)}};
  const Fission fission(module, stage);
  if (fission.parts.size() == 1) return {{std::move(stage)}};
  std::vector<Piece> pieces;
  for (int kernel = 0; const int parts : fission.parts) {
    ir::Program program = ir::remove_dead_code(module, ir::rewritten<KernelWriter>(module, stage, fission, kernel++));
    if (parts > 1) program.name += "_grid";
    if (!program.root.body.empty()) pieces.push_back({std::move(program), parts});
  }
  return pieces;
}

}  // namespace cardumen::codegen
