#pragma once

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace cardumen {

/// Saves or restores the state of a search, so that a class lists its fields once for both.
/// A field is a number or a vector of numbers, kept as little-endian bytes under a name such as "ledger/evaluations".
class Serializer {
 public:
  using Fields = std::map<std::string, std::string>;

  Serializer(Fields& fields, bool is_loading, std::string prefix = "")
      : fields_(fields), is_loading_(is_loading), prefix_(std::move(prefix)) {}

  [[nodiscard]] bool is_loading() const { return is_loading_; }
  [[nodiscard]] Serializer part(const std::string& name) const { return {fields_, is_loading_, prefix_ + name + "/"}; }

  template <class T>
  requires std::is_scalar_v<T>
  void serialize(const std::string& name, T& number) const { serialize_exactly(name, std::span(&number, 1)); }

  template <class T>
  void serialize(const std::string& name, std::vector<T>& numbers) const {
    if (is_loading_) numbers.resize(field(name).size() / sizeof(T));
    serialize_exactly(name, std::span(numbers));
  }

  void serialize(const std::string& name, std::string& text) const {
    if (is_loading_) text.resize(field(name).size());
    serialize_exactly(name, std::span(text));
  }

  /// For a field whose length is known beforehand.
  template <class T>
  void serialize_exactly(const std::string& name, std::span<T> numbers) const {
    const std::span<char> bytes(reinterpret_cast<char*>(numbers.data()), numbers.size_bytes());
    if (!is_loading_) {
      fields_[prefix_ + name].assign(bytes.begin(), bytes.end());
      return;
    }
    const std::string& saved = field(name);
    check_size(name, saved.size() == bytes.size());
    std::copy(saved.begin(), saved.end(), bytes.begin());
  }

  void check_size(const std::string& name, bool is_right) const {
    if (!is_right) throw InputError("the saved state's '{}{}' has the wrong size", prefix_, name);
  }

  /// Each element of a list keeps itself. A new one starts as a copy of what `blank` gives.
  template <class List, class Blank>
  void serialize_each(const std::string& name, List& list, const Blank& blank) const {
    std::uint64_t count = list.size();
    serialize(name, count);
    if (count > fields_.size() && is_loading_) throw InputError("the saved state's '{}{}' is too long", prefix_, name);
    if (is_loading_) list.clear();
    while (list.size() < count) list.push_back(blank());
    for (int number = 0; auto& element : list) element.serialize(part(name + "/" + std::to_string(number++)));
  }

 private:
  [[nodiscard]] const std::string& field(const std::string& name) const {
    const auto found = fields_.find(prefix_ + name);
    if (found == fields_.end()) throw InputError("the saved state lacks '{}{}'", prefix_, name);
    return found->second;
  }

  Fields& fields_;
  bool is_loading_;
  std::string prefix_;
};

}  // namespace cardumen
