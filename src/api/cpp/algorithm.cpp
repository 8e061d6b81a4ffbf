#include "cardumen/algorithm.hpp"

#include "algorithms/operators.hpp"
#include "api/cli/command_line.hpp"
#include "api/cpp/tracing.hpp"
#include "support/error.hpp"

namespace cardumen {
namespace {

using api::unwrapped;
using api::wrapped;

Member member_of(const population::Candidate& candidate) {
  return {wrapped(candidate.index), wrapped(candidate.x), wrapped(candidate.score.cost),
          wrapped(candidate.score.violation)};
}

trace::Array as_row(const Array& array, int width, const char* role) {
  const trace::Array given = unwrapped(array);
  if (given.size() != 1 && given.size() != width) {
    throw InputError("{} has {} numbers, and must have {}", role, given.size(), width);
  }
  return {width, [given](trace::Value j) { return given[given.size() == 1 ? trace::Index(0) : trace::Index(j)]; }};
}

class MemberDraws : public Draws {
 public:
  MemberDraws(const population::Search& search, int least_population, const population::Candidate& self,
              trace::Random& random)
      : search_(search), least_population_(least_population), self_(self), random_(random) {}

  Array uniform(int size) override { return wrapped(random_.uniform(size)); }
  Array normal(int size) override { return wrapped(random_.normal(size)); }

  std::vector<Member> others(int count) override {
    if (count >= least_population_) {
      throw InputError("{} other members need a least_population of {}", count, count + 1);
    }
    algorithms::DistinctDraws draws(self_.index, random_);
    std::vector<Member> members;
    for (int k = 0; k < count; ++k) {
      members.push_back(member_of(search_.population.parent(draws.below(search_.population.size()))));
    }
    return members;
  }

  Array crossover(const Array& parent, const Array& mutant, const Array& rate) override {
    return wrapped(algorithms::binomial_crossover(unwrapped(parent), unwrapped(mutant), unwrapped(rate)[0], random_));
  }

 private:
  const population::Search& search_;
  int least_population_;
  const population::Candidate& self_;
  trace::Random& random_;
};

class TracedSearch : public Search {
 public:
  TracedSearch(population::Search& search, const algorithms::Settings& settings, int least_population)
      : search_(search), settings_(settings), least_population_(least_population) {}

  [[nodiscard]] int dimension() const override { return search_.dimension; }
  [[nodiscard]] int population() const override { return search_.population.capacity(); }

  Array option(const std::string& name) override {
    return traced([&] { return *search_.parameter("option", settings_.number(name)); });
  }
  Array lower() override {
    return traced([&] { return *search_.box.lower; });
  }
  Array upper() override {
    return traced([&] { return *search_.box.upper; });
  }
  Array best() override {
    return traced([&] { return search_.best(); });
  }
  Array generation() override { return traced(trace::generation); }
  Array progress() override {
    return traced([&] { return search_.progress(); });
  }

  Memory memory_of_members(int width) override { return memory_in(population(), width); }
  Memory memory(int width) override { return memory_in(1, width); }

  void step(const Propose& propose, const Accept& accept) override {
    if (steps++ > 0) throw InputError("an algorithm calls step once");
    search_.step(
        [&](const population::Candidate& self, trace::Random& random) {
          const api::Trace trace(search_.real);
          MemberDraws draws(search_, least_population_, self, random);
          return as_row(propose(member_of(self), draws), dimension(), "a trial");
        },
        [&](const population::Candidate& self, const population::Candidate& trial) {
          const api::Trace trace(search_.real);
          if (accept) accept(member_of(self), member_of(trial));
        });
  }

  void after(const std::function<void()>& work) override {
    search_.stages.add("after", population::When::always, [&] {
      const api::Trace trace(search_.real);
      work();
    });
  }

  Array sum_over_members(const std::function<Array(const Member&)>& term) override {
    auto term_at = [&](trace::Index index) { return unwrapped(term(member_of(search_.population.survivor(index)))); };
    api::Trace::current();
    const trace::Array first = term_at(0);
    const trace::Array total =
        stored(trace::Array(first.size(),
                            [&](trace::Value j) {
                              return trace::sum_over(search_.population.members(),
                                                     [&](trace::Value k) { return term_at(k)[j]; });
                            }),
               "total");
    return wrapped(reshape(total, first.shape()));
  }

  int steps = 0;

 private:
  static Array traced(const std::function<trace::Array()>& make) {
    api::Trace::current();
    return wrapped(make());
  }

  Memory memory_in(int rows, int width) {
    if (width < 1) throw InputError("a memory needs a width of at least 1");
    const trace::Matrix matrix(search_.module, "memory", search_.real, rows, width);
    const trace::Parameter last(search_.module, "last_row", ir::Type::i32, rows - 1);
    auto row_at = [last](const Array& row) {
      const trace::Value number = unwrapped(row)[0];
      return lesser(clamp(number, 0, 1e9).to(ir::Type::i32), *last);
    };
    return {[=](const Array& row) { return wrapped(stored(matrix.row(row_at(row)), "remembered")); },
            [=](const Array& row, const Array& numbers) {
              matrix.put_row(row_at(row), as_row(numbers, width, "a row of memory"));
            }};
  }

  population::Search& search_;
  const algorithms::Settings& settings_;
  int least_population_;
};

}  // namespace

void add_algorithm(const Algorithm& algorithm) {
  if (algorithm.name.empty() || !algorithm.define || algorithm.least_population < 1 ||
      algorithm.population < algorithm.least_population) {
    throw InputError(
        "an algorithm needs a name, a definition, and a population no smaller than its least, which is at least 1");
  }
  std::vector<algorithms::Option> options;
  for (const auto& [name, help, initial, least, most] : algorithm.options) {
    options.push_back({name, help, initial, least, most});
  }
  algorithms::add_algorithm({.name = algorithm.name,
                             .summary = algorithm.summary,
                             .paper = algorithm.paper,
                             .options = options,
                             .default_population = [size = algorithm.population](int /*dimension*/) { return size; },
                             .least_population = algorithm.least_population,
                             .define =
                                 [algorithm](population::Search& search, const algorithms::Settings& settings) {
                                   TracedSearch traced(search, settings, algorithm.least_population);
                                   algorithm.define(traced);
                                   if (traced.steps == 0) throw InputError("{} never calls step", algorithm.name);
                                 }});
}

int command_line(int count, char** words) { return cli::execute(count, words); }

}  // namespace cardumen
