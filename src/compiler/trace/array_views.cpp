#include <algorithm>
#include <limits>

#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/buffer.hpp"
#include "support/error.hpp"

namespace cardumen::trace {
namespace {

/// Where an axis of the source gets its coordinate: from `start + step * (an axis of the view)`, or from an index
/// array.
struct Source {
  int start = 0;
  int step = 0;
  std::size_t view_axis = 0;
  std::optional<Array> indices{};
};

/// Python's rules for ends that are negative or out of range. Returns the start and the length.
std::pair<int, int> resolve(const Slice& slice, int length) {
  if (slice.step == 0) throw InputError("a slice cannot have a step of 0");
  const bool forward = slice.step > 0;
  auto end = [&](std::optional<int> given, int otherwise) {
    if (!given) return otherwise;
    return std::clamp(*given < 0 ? *given + length : *given, forward ? 0 : -1, forward ? length : length - 1);
  };
  const int start = end(slice.start, forward ? 0 : length - 1);
  const int stop = end(slice.stop, forward ? length : -1);
  const int distance = forward ? stop - start : start - stop;
  return {start, distance <= 0 ? 0 : (distance - 1) / std::abs(slice.step) + 1};
}

/// The shape that a subscript's index arrays broadcast to, and its place among the view's axes.
struct IndexBlock {
  Shape shape{};
  std::size_t position = 0;
};

/// As in NumPy, index arrays that stand apart put their axes first.
IndexBlock place_index_arrays(const std::vector<Subscript>& parts) {
  IndexBlock block;
  std::vector<std::size_t> places;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (const auto* indices = std::get_if<Array>(&parts[k])) block.shape = broadcast(block.shape, indices->shape());
    if (std::holds_alternative<Array>(parts[k]) || std::holds_alternative<int>(parts[k])) places.push_back(k);
  }
  if (!places.empty() && places.back() - places.front() + 1 == places.size()) block.position = places.front();
  return block;
}

Value read_through(const Array& array, const std::vector<Source>& sources, const IndexBlock& block, Values index) {
  const auto first = index.begin() + static_cast<std::ptrdiff_t>(block.position);
  const Values in_block(first, first + std::ssize(block.shape));
  index.erase(first, first + std::ssize(block.shape));
  Values coordinates;
  Value valid = constant(Type::boolean, 1);
  for (const Source& source : sources) {
    if (!source.indices) {
      coordinates.push_back(source.step == 0 ? Value(Index(source.start))
                                             : index[source.view_axis] * source.step + source.start);
      continue;
    }
    const int length = array.shape()[coordinates.size()];
    const Value given = source.indices->broadcast_at(in_block);
    if (given.type() == Type::i32) {
      coordinates.push_back(given);
      continue;
    }
    const Value wrapped = select(given < 0, given + length, given);
    const Value inside = floor(clamp(wrapped, 0, length - 1));
    valid = valid & (inside == wrapped);
    coordinates.push_back(lesser(inside.to(Type::i32), length - 1));  // a float may round the length up
  }
  return select(valid, array.at(coordinates), std::numeric_limits<double>::quiet_NaN());
}

/// The pieces' elements, one piece after another, in a local array.
Array joined(const std::vector<Array>& pieces, const Shape& shape) {
  const auto size = static_cast<int>(size_of(shape));
  if (size == 0) return {shape, [first = pieces[0]](const Values& /*index*/) { return first[0]; }};
  const Array& sample =
      *std::find_if(pieces.begin(), pieces.end(), [](const Array& piece) { return piece.size() > 0; });
  const Vector all = Vector::local("joined", sample[0].type(), size);
  int start = 0;
  for (const Array& piece : pieces) {
    for_each(piece.size(), [&](Value j) { all.put(j + start, piece[j]); });
    start += piece.size();
  }
  return reshape(all.all(), shape);
}

}  // namespace

Array subscript(const Array& array, const std::vector<Subscript>& parts) {
  const IndexBlock block = place_index_arrays(parts);
  std::vector<Source> sources;
  Shape shape;
  auto take = [&](const Subscript& part) {
    if (sources.size() == array.shape().size()) {
      throw InputError("too many indices for an array of shape {}", to_string(array.shape()));
    }
    const int length = array.shape()[sources.size()];
    if (const auto* slice = std::get_if<Slice>(&part)) {
      const auto [start, count] = resolve(*slice, length);
      sources.push_back({start, slice->step, shape.size()});
      shape.push_back(count);
    } else if (const auto* position = std::get_if<int>(&part)) {
      if (*position < -length || *position >= length) {
        throw InputError("index {} is outside an array of {}, which counts from 0", *position, length);
      }
      sources.push_back({*position < 0 ? *position + length : *position});
    } else {
      if (length == 0) throw InputError("an empty array has no element to pick");
      sources.push_back({.indices = std::get<Array>(part)});
    }
  };
  for (const Subscript& part : parts) std::holds_alternative<NewAxis>(part) ? shape.push_back(1) : take(part);
  while (sources.size() < array.shape().size()) take(Slice{});
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(block.position), block.shape.begin(), block.shape.end());
  return {shape, [=](const Values& index) { return read_through(array, sources, block, index); }};
}

Array transpose(const Array& array) {
  return {Shape(array.shape().rbegin(), array.shape().rend()), [=](const Values& index) {
            return array.at({index.rbegin(), index.rend()});
          }};
}

Array roll(const Array& array, int shift, std::optional<int> axis) {
  if (!axis) return reshape(roll(reshape(array, {array.size()}), shift, 0), array.shape());
  const std::size_t along = resolve_axis(*axis, array.shape());
  const int length = std::max(array.shape()[along], 1);
  const int back = (shift % length + length) % length;
  return {array.shape(), [=](Values index) {
            const Value moved = index[along] - back;
            index[along] = select(moved < 0, moved + length, moved);
            return array.at(index);
          }};
}

Array stack(const std::vector<Array>& rows) {
  std::vector<Array> pieces;
  for (const Array& row : rows) {
    if (row.shape() != rows[0].shape()) {
      throw InputError("a list mixes the shapes {} and {}", to_string(rows[0].shape()), to_string(row.shape()));
    }
    pieces.push_back(subscript(row, {NewAxis{}}));
  }
  return concatenate(pieces);
}

Array concatenate(const std::vector<Array>& pieces) {
  if (pieces.empty()) throw InputError("a list needs at least one element");
  Shape shape = pieces[0].rank() == 0 ? Shape{0} : pieces[0].shape();
  shape[0] = 0;
  for (const Array& piece : pieces) {
    const Shape own = piece.rank() == 0 ? Shape{1} : piece.shape();
    if (!std::equal(own.begin() + 1, own.end(), shape.begin() + 1, shape.end())) {
      throw InputError("arrays of shapes {} and {} cannot be joined", to_string(pieces[0].shape()), to_string(own));
    }
    shape[0] += own[0];
    size_of(shape);  // refuses a shape past the limit, before the sum can overflow
  }
  return joined(pieces, shape);
}

}  // namespace cardumen::trace
