#include <gmock/gmock.h>

#include "compiler/ir/passes.hpp"
#include "compiler/trace/buffer.hpp"

namespace cardumen::test {
namespace {

using namespace trace;
using testing::HasSubstr;
using testing::ThrowsMessage;

int count_of(const ir::Program& program, Op op) {
  int count = 0;
  program.walk(program.root, [&](ir::Id id) { count += program[id].op == op ? 1 : 0; });
  return count;
}

class Ir : public testing::Test {
 protected:
  ir::Module module;
  Matrix rows{module, "rows", Type::f64, 4, 40};
  Vector out{module, "out", Type::f64, 4};

  ir::Program simplified(const std::function<void(Value)>& body) {
    add_stage(module, "stage", body);
    return ir::fuse_loops(module, ir::simplify(module).stages.back());
  }
};

TEST_F(Ir, FoldsConstantsButKeepsWhatCouldChangeABit) {
  const ir::Program stage =
      simplified([&](Value item) { out.put(item, (out[item] + 0) * (constant(Type::f64, 3) - 2) * 0); });
  EXPECT_EQ(count_of(stage, Op::sub), 0);
  EXPECT_EQ(count_of(stage, Op::add), 1) << "adding 0 turns -0 into 0";
  EXPECT_EQ(count_of(stage, Op::mul), 1) << "times 1 goes; times 0 stays, for NaN";
}

TEST_F(Ir, BuildsEqualValuesOnceAndDropsUnusedOnes) {
  const ir::Program stage = simplified([&](Value item) {
    static_cast<void>(floor(out[item]));
    out.put(item, sqrt(out[item]) + sqrt(out[item]));
  });
  EXPECT_EQ(count_of(stage, Op::sqrt), 1);
  EXPECT_EQ(count_of(stage, Op::floor), 0);
}

TEST_F(Ir, FusesAProposalWithTheObjectiveThatReadsIt) {
  const ir::Program stage = simplified([&](Value item) {
    rows.put_row(item, rows.row(item) * 2);
    out.put(item, sum(rows.row(item)));
  });
  EXPECT_EQ(count_of(stage, Op::map), 0);
  EXPECT_EQ(count_of(stage, Op::load), 1);
}

TEST_F(Ir, DoesNotFuseLoopsWhoseIterationsWouldMeet) {
  const ir::Program stage = simplified([&](Value item) {
    rows.put_row(item, rows.row(item) * 2);
    out.put(item, sum_over(40, [&](Value j) { return rows.at(item, 39 - j); }));
  });
  EXPECT_EQ(count_of(stage, Op::map), 1);
}

TEST_F(Ir, VerifierRefusesAValueOutsideItsLoop) {
  auto leak = [&](Value item) {
    Value inside = item;
    for_each(40, [&](Value j) { inside = rows.at(item, j); });
    out.put(item, inside);
  };
  EXPECT_THAT([&] { simplified(leak); }, ThrowsMessage<std::logic_error>(HasSubstr("outside its region")));
}

TEST_F(Ir, VerifierRefusesAStoreOfTheWrongType) {
  EXPECT_THAT([&] { simplified([&](Value item) { out.put(item, item); }); },
              ThrowsMessage<std::logic_error>(HasSubstr("wrong types")));
}

TEST_F(Ir, VerifierRefusesAStoreToAConstant) {
  const Vector data = Vector::constant(module, "data", Type::i32, std::vector{1.0});
  EXPECT_THAT([&] { simplified([&](Value item) { data.put(0, item); }); },
              ThrowsMessage<std::logic_error>(HasSubstr("read-only")));
}

TEST_F(Ir, PrinterShowsBuffersStagesAndLoops) {
  add_stage(module, "totals", [&](Value item) { out.put(item, sum(rows.row(item))); });
  EXPECT_THAT(ir::print(module),
              testing::AllOf(HasSubstr("rows"), HasSubstr("totals"), HasSubstr("reduce"), HasSubstr("store")));
}

}  // namespace
}  // namespace cardumen::test
