// The program `cardumen` with one more algorithm. Try `own_algorithm compare rastrigin --algorithm qpso`.
#include <cardumen/cardumen.hpp>

using cardumen::Array;
using cardumen::Member;

/// Each trial lies around a point between the member and the best, as far off as the member is from the mean.
void define_qpso(cardumen::Search& search) {
  const cardumen::Memory mean = search.memory(search.dimension());
  search.step([&](const Member& self, cardumen::Draws& random) {
    const Array share = random.uniform(search.dimension());
    const Array attractor = share * self.x + (1 - share) * search.best();
    const Array draw = 2 * random.uniform(search.dimension()) - 1;
    const Array reach = search.option("contraction") * (1 - search.progress() / 2) * abs(mean.get(0) - self.x);
    return attractor + sign(draw) * reach * log(abs(draw));
  });
  search.after(
      [&] { mean.put(0, search.sum_over_members([](const Member& each) { return each.x; }) / search.population()); });
}

int main(int count, char** words) {
  cardumen::add_algorithm({.name = "qpso",
                           .summary = "a quantum-behaved swarm, with no positions but the best ones",
                           .paper = "after Sun, Xu and Feng (2004)",
                           .options = {{"contraction", "the first reach of a trial", 1.5, 0, 4}},
                           .define = define_qpso});
  return cardumen::command_line(count, words);
}
