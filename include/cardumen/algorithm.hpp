#pragma once

#include <functional>
#include <string>

#include "cardumen/array.hpp"

/// Your own algorithm, for one objective. It is traced like an objective, and so runs on every device.
namespace cardumen {

/// A point, with its score. Its `x` has a gene for each element of the variables, between `lower()` and `upper()`.
struct Member {
  Array index;
  Array x;
  Array cost;       // to be minimised; infinity for NaN
  Array violation;  // of the constraints
};

inline Array is_better(const Member& a, const Member& b) {
  return a.violation < b.violation || (a.violation == b.violation && a.cost < b.cost);
}

/// Rows of numbers that last the run, and start as zeros.
struct Memory {
  /// A copy of a row. The index must be a member's, or 0 in a memory of one row.
  std::function<Array(const Array& row)> get;

  /// A member may write its own row alone, and no other member may read it in the same step.
  std::function<void(const Array& row, const Array& numbers)> put;
};

/// The random numbers of one member in one generation. They depend on the seed, and not on the device.
class CARDUMEN_API Draws {
 public:
  virtual ~Draws() = default;

  /// In (0, 1). With no size, one number.
  virtual Array uniform(int size) = 0;
  virtual Array normal(int size) = 0;
  Array uniform() { return uniform(1)[0]; }
  Array normal() { return normal(1)[0]; }

  /// Members that differ from this one and from one another. There must be more than `count` in the least population.
  virtual std::vector<Member> others(int count) = 0;

  /// Each gene from the mutant with probability `rate`, and one always.
  virtual Array crossover(const Array& parent, const Array& mutant, const Array& rate) = 0;
};

/// What an algorithm is defined with. Those that give an Array may be called only inside `step` and `after`.
class CARDUMEN_API Search {
 public:
  using Propose = std::function<Array(const Member& self, Draws& random)>;
  using Accept = std::function<void(const Member& self, const Member& trial)>;

  virtual ~Search() = default;

  [[nodiscard]] virtual int dimension() const = 0;
  [[nodiscard]] virtual int population() const = 0;

  virtual Array option(const std::string& name) = 0;
  virtual Array lower() = 0;
  virtual Array upper() = 0;
  virtual Array best() = 0;
  virtual Array generation() = 0;
  virtual Array progress() = 0;  // from 0 to 1

  /// With a row for each member, or with one row.
  virtual Memory memory_of_members(int width) = 0;
  virtual Memory memory(int width) = 0;

  /// Call it once. In each generation after the first population, every member proposes a trial, which is confined to
  /// the bounds and evaluated. `accept` may learn from it, and is where a member writes to memory. The trial then
  /// replaces the member unless it is worse.
  virtual void step(const Propose& propose, const Accept& accept = {}) = 0;

  /// Work for the whole population, after each step and after the first population.
  virtual void after(const std::function<void()>& work) = 0;

  /// Inside `after`, over the members as they are then.
  virtual Array sum_over_members(const std::function<Array(const Member&)>& term) = 0;
};

struct Algorithm {
  struct Option {
    std::string name;
    std::string help;
    double initial;
    double least;
    double most;
  };

  std::string name;
  std::string summary{};
  std::string paper{};
  std::vector<Option> options{};
  int population = 64;
  int least_population = 4;

  /// Called whenever a search is traced, perhaps from several threads.
  std::function<void(Search&)> define;
};

/// Makes its name known to `minimize`, `Optimizer` and `command_line`. Call it before any search starts.
CARDUMEN_API void add_algorithm(const Algorithm& algorithm);

/// The whole program `cardumen`, with the algorithms that have been added. Returns its exit status.
CARDUMEN_API int command_line(int count, char** words);

}  // namespace cardumen
