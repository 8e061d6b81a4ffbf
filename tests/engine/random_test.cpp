#include "compiler/trace/random.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "algorithms/operators.hpp"
#include "fixtures.hpp"

namespace cardumen::test {
namespace {

using namespace trace;

class RandomDraws : public OnDevice {
 protected:
  static constexpr int kItems = 4000;

  /// `size` numbers for each item.
  std::vector<double> draw(int size, const std::function<Array(Value item, Random&)>& body) {
    ir::Module module;
    const Parameter seed = Parameter::of_bits(module, "seed", Type::u64, 7);
    const Matrix draws(module, "draws", Type::f64, kItems, size);
    add_stage(module, "draw", [&](Value item) {
      Random random(*seed, 0, item, Type::f64);
      draws.put_row(item, body(item, random).to(Type::f64));
    });
    return execute(module, kItems)->read_numbers(draws.id(), 0, std::uint64_t{kItems} * size);
  }

  static double moment(const std::vector<double>& numbers, int power) {
    double total = 0;
    for (const double x : numbers) total += std::pow(x, power);
    return total / static_cast<double>(numbers.size());
  }
};

// The known answers that Random123 publishes for philox4x32 with 10 rounds.
TEST_P(RandomDraws, PhiloxGivesItsKnownAnswers) {
  const std::vector<double> given{0,          0,          0,          0,          0,          0,
                                  0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff,
                                  0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0};
  const std::vector<double> known{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d, 0x41c83b0e,
                                  0xa20bc7c6, 0x6d5451fd, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
  ir::Module module;
  const Vector words = Vector::constant(module, "words", Type::u32, given);
  const Vector answers(module, "answers", Type::u32, 12);
  add_stage(module, "philox", [&](Value item) {
    auto word = [&](int k) { return words[item * 6 + k]; };
    const Values found = philox({word(0), word(1), word(2), word(3)}, {word(4), word(5)});
    for (std::size_t k = 0; k < found.size(); ++k) answers.put(item * 4 + k, found[k]);
  });
  EXPECT_EQ(execute(module, 3)->read_numbers(answers.id(), 0, 12), known);
}

// Each tolerance is five standard errors.
TEST_P(RandomDraws, UniformsAndNormalsHaveTheirMoments) {
  const std::vector<double> uniforms = draw(25, [](Value /*item*/, Random& random) { return random.uniform(25); });
  EXPECT_NEAR(moment(uniforms, 1), 0.5, 0.0046);
  EXPECT_NEAR(moment(uniforms, 2), 1.0 / 3, 0.0048);
  const std::vector<double> normals = draw(25, [](Value /*item*/, Random& random) { return random.normal(25); });
  EXPECT_NEAR(moment(normals, 1), 0, 0.016);
  EXPECT_NEAR(moment(normals, 2), 1, 0.023);
  EXPECT_NEAR(moment(normals, 4), 3, 0.16);
}

TEST_P(RandomDraws, CoinsFallAsOftenAsAskedAndOneAlways) {
  for (const int size : {13, 37, 1030}) {
    // The third is far below one step of the threshold.
    const std::array chances{0.0, 0.3, 0.001, 1.0};
    const std::vector<double> coins = draw(size, [&](Value item, Random& random) {
      Value chance = constant(Type::f64, 0);
      for (std::size_t k = 0; k < chances.size(); ++k) chance = select((item & 3) == k, chances[k], chance);
      return random.coins_with_a_head(size, chance);
    });
    const auto length = static_cast<std::size_t>(size);
    std::array<double, 4> totals{};
    std::vector<double> by_position(length);
    double neighbours = 0;
    for (std::size_t item = 0; item < kItems; ++item) {
      const auto row = std::span(coins).subspan(item * length, length);
      const double heads = std::accumulate(row.begin(), row.end(), 0.0);
      ASSERT_GE(heads, 1);
      totals[item % 4] += heads - 1;
      if (item % 4 != 1) continue;
      for (std::size_t k = 0; k < length; ++k) by_position[k] += row[k];
      neighbours += std::inner_product(row.begin() + 1, row.end(), row.begin(), 0.0);
    }
    const double rows = kItems / 4.0;
    const double others = rows * (size - 1);
    for (std::size_t k = 0; k < chances.size(); ++k) {
      EXPECT_NEAR(totals[k], others * chances[k], 5 * std::sqrt(others * chances[k] * (1 - chances[k]))) << size;
    }
    const double share = 0.3 + 0.7 / size;
    for (const double heads : by_position) EXPECT_NEAR(heads / rows, share, 2.4 / std::sqrt(rows)) << size;
    EXPECT_NEAR(neighbours / others, 0.09 + 0.42 / size, 2 / std::sqrt(others)) << size;
  }
}

TEST_P(RandomDraws, DonorsAreDistinctAndEquallyLikely) {
  const std::vector<double> donors = draw(1, [](Value item, Random& random) {
    algorithms::DistinctDraws draws(item & 3, random);
    Value digits = item & 3;
    for (int k = 0; k < 3; ++k) digits = digits * 10 + draws.below(Index(5));
    return digits;
  });
  std::map<int, int> counts;
  for (const double digits : donors) ++counts[static_cast<int>(digits)];
  EXPECT_EQ(counts.size(), 4 * 4 * 3 * 2);
  for (const auto& [digits, count] : counts) {
    EXPECT_EQ((std::set{digits / 1000, digits / 100 % 10, digits / 10 % 10, digits % 10}.size()), 4) << digits;
    EXPECT_NEAR(count, kItems / 96.0, 32) << digits;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, RandomDraws, testing::ValuesIn(all_setups()), setup_name);

}  // namespace
}  // namespace cardumen::test
