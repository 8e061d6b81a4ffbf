#include "algorithms/population/prefix_sum.hpp"

#include <bit>

namespace cardumen::population {
namespace {

using trace::Vector;

constexpr int kWordShift = 5;
constexpr int kWordBits = 1 << kWordShift;
constexpr int kLeastSegmentShift = 3;

int words_for(int capacity) { return (capacity - 1) / kWordBits + 1; }

Value count_of_bits(Value word) {
  word = word - ((word >> 1) & 0x5555'5555U);
  word = (word & 0x3333'3333U) + ((word >> 2) & 0x3333'3333U);
  return ((((word + (word >> 4)) & 0x0F0F'0F0FU) * 0x0101'0101U) >> 24).to(Type::i32);
}

}  // namespace

PrefixSum::PrefixSum(Stages& stages, When when, int capacity, const Count& count, const Test& holds)
    : segment_shift_(std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(words_for(capacity)))) / 2,
                              kLeastSegmentShift)),
      shift_(stages.module(), "segment_shift", Type::i32, segment_shift_),
      words_(Vector::transient(stages.module(), "truths", Type::u32, words_for(capacity))),
      in_segment_(Vector::transient(stages.module(), "in_segment", Type::i32, words_for(capacity))),
      segments_(Vector::transient(stages.module(), "segments", Type::i32, (words_for(capacity) >> segment_shift_) + 1)),
      total_(Vector::transient(stages.module(), "total", Type::i32, 1)) {
  stages.add("pack", when, words_for(capacity), [&](Value word) {
    const Value first = word << kWordShift;
    const Value bits = trace::sum_over(lesser(count() - first, kWordBits), [&](Value j) {
      return (holds(first + j).to(Type::u32) << j.to(Type::u32)).to(Type::i32);
    });
    words_.put(word, bits.to(Type::u32));
  });
  stages.add("scan", when, [&] {
    const Value words = (count() + (kWordBits - 1)) >> kWordShift;
    const Value length = 1 << *shift_;
    const Value segments = (words + length - 1) >> *shift_;
    trace::for_each(segments, [&](Value segment) {
      const Value first = segment << *shift_;
      segments_.put(segment, trace::loop(lesser(words - first, length), Index(0), [&](Value k, Value so_far) {
                      in_segment_.put(first + k, so_far);
                      return so_far + count_of_bits(words_[first + k]);
                    }));
    });
    total_.put(0, trace::loop(segments, Index(0), [&](Value segment, Value so_far) {
                 const Value own = segments_[segment];
                 segments_.put(segment, so_far);
                 return so_far + own;
               }));
  });
}

Value PrefixSum::before(Value index) const {
  const Value word = index >> kWordShift;
  const Value lower_bits = (trace::constant(Type::u32, 1) << (index & (kWordBits - 1)).to(Type::u32)) - 1;
  return segments_[word >> *shift_] + in_segment_[word] + count_of_bits(words_[word] & lower_bits);
}

}  // namespace cardumen::population
