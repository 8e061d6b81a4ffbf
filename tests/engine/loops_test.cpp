#include <random>

#include "compiler/trace/buffer.hpp"
#include "compiler/trace/elementary/elementary.hpp"
#include "compiler/trace/named_functions.hpp"
#include "fixtures.hpp"

namespace cardumen::test {
namespace {

using namespace trace;

/// The documented order, written out: 32 slots that fold pairwise, and blocks of 4,096 terms summed the same way.
float ordered_sum(std::span<const float> terms) {
  std::vector<float> totals;
  if (terms.size() > 4096) {
    for (std::size_t start = 0; start < terms.size(); start += 4096) {
      totals.push_back(ordered_sum(terms.subspan(start, std::min<std::size_t>(4096, terms.size() - start))));
    }
    terms = totals;
  }
  std::array<float, 32> slots{};
  for (std::size_t j = 0; j < terms.size(); ++j) slots[j % 32] += terms[j];
  for (std::size_t apart = 16; apart > 0; apart /= 2) {
    for (std::size_t k = 0; k < apart; ++k) slots[k] += slots[k + apart];
  }
  return slots[0];
}

class Loops : public OnDevice {
 protected:
  static constexpr int kItems = 71;
  ir::Module module;
};

TEST_P(Loops, EverySumHasOneOrder) {
  std::mt19937 generator(1);
  std::vector<float> terms(9000);
  for (float& term : terms) {
    term = std::ldexp(std::normal_distribution<float>()(generator), static_cast<int>(generator() % 12));
  }
  const Vector data = Vector::constant(module, "data", Type::f32, std::vector<double>(terms.begin(), terms.end()));
  const std::vector<std::size_t> lengths{1, 2, 3, 17, 26, 32, 33, 129, 4096, 8500};
  const Matrix sums(module, "sums", Type::f32, kItems, static_cast<int>(lengths.size()) + 1);
  add_stage(module, "sums", [&](Value item) {
    auto term = [&](Value j) { return data[item + j]; };
    for (std::size_t k = 0; k < lengths.size(); ++k) sums.put(item, k, sum_over(lengths[k], term));
    sums.put(item, lengths.size(), sum_over(item, term));
  });
  const auto executable = execute(module, kItems);
  for (std::size_t item = 0; item < kItems; ++item) {
    const std::vector<double> found =
        executable->read_numbers(sums.id(), item * (lengths.size() + 1), lengths.size() + 1);
    for (std::size_t k = 0; k < found.size(); ++k) {
      const std::size_t length = k < lengths.size() ? lengths[k] : item;
      ASSERT_EQ(found[k], ordered_sum(std::span(terms).subspan(item, length)))
          << "item " << item << ", length " << length;
    }
  }
}

TEST_P(Loops, EachItemLeavesALoopAndTakesABranchByItself) {
  const Vector steps(module, "steps", Type::i32, kItems);
  add_stage(module, "collatz", [&](Value item) {
    const Values end = loop(1000, {item + 2, Index(0)}, [](Value /*step*/, const Values& state) {
      const Value next = select((state[0] & 1) == 0, state[0] >> 1, 3 * state[0] + 1);
      return Values{next, state[1] + 1, next == 1};
    });
    when(end[1] > 10, [&] { steps.put(item, end[1]); });
  });
  std::vector<double> expected;
  for (int item = 0; item < kItems; ++item) {
    int count = 0;
    for (int n = item + 2; n != 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    expected.push_back(count > 10 ? count : 0);
  }
  EXPECT_EQ(execute(module, kItems)->read_numbers(steps.id(), 0, kItems), expected);
}

TEST_P(Loops, LocalArraysTooLargeForTheStackBelongToOneItem) {
  constexpr int kLength = 20'001;
  const Vector totals(module, "totals", Type::f64, kItems);
  add_stage(module, "mirror", [&](Value item) {
    const Array ramp = stored(Array(kLength, [&](Value j) { return (j + item).to(Type::f64); }), "ramp");
    totals.put(item, sum_over(kLength, [&](Value j) { return ramp[j] + ramp[kLength - 1 - j]; }));
  });
  const std::vector<double> found = execute(module, kItems)->read_numbers(totals.id(), 0, kItems);
  for (std::size_t item = 0; item < kItems; ++item) {
    EXPECT_EQ(found[item], kLength * (kLength - 1.0 + 2.0 * static_cast<double>(item)));
  }
}

TEST_P(Loops, AWideGroupKeepsTheOrderOfDearTerms) {
  constexpr int kLength = 3001;
  constexpr int kSteps = 40;
  const Matrix found(module, "found", Type::f32, 3, 2);
  add_stage(module, "expensive", [&](Value item) {
    const Values both = reduce({Op::add, Op::max}, kLength, [&](Value j) {
      const Value x =
          loop(kSteps, (j + item).to(Type::f32), [](Value /*step*/, Value now) { return sqrt(now * 3) + 0.1; });
      return Values{x * j.to(Type::f32), x - j.to(Type::f32)};
    });
    found.put(item, 0, both[0]);
    found.put(item, 1, both[1]);
  });
  std::vector<double> expected;
  for (int item = 0; item < 3; ++item) {
    std::vector<float> terms;
    float most = -HUGE_VALF;
    for (int j = 0; j < kLength; ++j) {
      auto x = static_cast<float>(j + item);
      for (int step = 0; step < kSteps; ++step) x = std::sqrt(x * 3) + 0.1F;
      terms.push_back(x * static_cast<float>(j));
      most = std::max(most, x - static_cast<float>(j));
    }
    expected.insert(expected.end(), {ordered_sum(terms), most});
  }
  EXPECT_EQ(execute(module, 3)->read_numbers(found.id(), 0, expected.size()), expected);
}

// On a GPU this is seven kernels, and values, truths, a local array and a branch's result cross between them.
TEST_P(Loops, LongLoopsInBranchesSeeWhatCameBeforeThem) {
  constexpr int kLength = 9001;
  const Vector visits(module, "visits", Type::i32, kItems);
  const Vector found(module, "found", Type::f64, kItems);
  add_stage(module, "moments", [&](Value item) {
    const Value before = visits[item];
    visits.put(item, before + 1);
    const Value is_odd = (item & 1) == 1;
    const Array ramp = stored(Array(kLength, [&](Value j) { return (j + item + before).to(Type::f64); }), "ramp");
    const Value mean = sum(ramp) / kLength;
    const ir::Node branch{.op = Op::when, .args = {(item > 2).id(), mean.id()}};
    const Value result(builder().nest(branch, [&](const ir::Ids& /*none*/) {
      const Value squares = sum((ramp - mean) * (ramp - mean));
      return ir::Ids{select(is_odd, squares, squares + mean).id()};
    })[0]);
    found.put(item, result + before.to(Type::f64));
  });
  const auto executable = execute(module, kItems);
  std::vector<double> expected;
  for (int item = 0; item < kItems; ++item) {
    const double mean = item + (kLength - 1) / 2.0;
    const double squares = kLength * (1.0 * kLength * kLength - 1) / 12;
    expected.push_back(item <= 2 ? mean : item % 2 == 1 ? squares : squares + mean);
  }
  EXPECT_EQ(executable->read_numbers(found.id(), 0, kItems), expected);
  EXPECT_EQ(executable->read_numbers(visits.id(), 0, kItems), std::vector(kItems, 1.0));
}

TEST_P(Loops, ASerialSumIsNotReordered) {
  std::vector<double> terms;
  double expected = 0;
  for (int k = 1; k <= 500; ++k) expected += terms.emplace_back(std::pow(-1.01, k) / k);
  const Vector given = Vector::constant(module, "given", Type::f64, terms);
  const Vector found(module, "found", Type::f64, 1);
  add_stage(module, "serial", [&](Value /*item*/) {
    found.put(0, loop(500, constant(Type::f64, 0), [&](Value k, Value total) { return total + given[k]; }));
  });
  EXPECT_EQ(execute(module, 1)->read_numbers(found.id(), 0, 1)[0], expected);
}

TEST_P(Loops, AChoiceKeepsTheSignOfZeroAndNanHasNone) {
  const Vector x = Vector::constant(module, "x", Type::f64, std::array{-0.5});
  const Vector found(module, "found", Type::f64, 5);
  add_stage(module, "signs", [&](Value /*item*/) {
    for (int k = 0; const Type real : {Type::f32, Type::f64}) {
      const Value zero = ceil(x[0].to(real));
      found.put(k++, (1 / select(zero < 0, zero, 0)).to(Type::f64));
      found.put(k++, (1 / lesser(zero, 0)).to(Type::f64));
    }
    const auto& copysign = named_functions().at("copysign");
    found.put(4, copysign.body({x[0], sqrt(x[0])}) + copysign.body({x[0], -sqrt(x[0])}));
  });
  EXPECT_EQ(execute(module, 1)->read_numbers(found.id(), 0, 5),
            (std::vector{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL, 1.0}));
}

INSTANTIATE_TEST_SUITE_P(Each, Loops, testing::ValuesIn(all_setups()), setup_name);

}  // namespace
}  // namespace cardumen::test
