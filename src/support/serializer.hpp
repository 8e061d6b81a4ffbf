#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cardumen {

/// Saves state to a tree of named fields, or loads it from one, so that a class lists its fields once for both.
/// Copies and parts share the tree. Loading a field that is missing, or of another type, throws InputError.
class Serializer {
 public:
  /// Saves to a new tree.
  Serializer();
  /// Loads from CBOR (RFC 8949).
  static Serializer from_cbor(std::string_view bytes);
  [[nodiscard]] std::string to_cbor() const;

  [[nodiscard]] bool is_loading() const { return is_loading_; }
  [[nodiscard]] Serializer loader() const { return {root_, node_, true}; }
  [[nodiscard]] Serializer saver() const { return {root_, node_, false}; }
  [[nodiscard]] Serializer part(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const;
  void erase(const std::string& name) const;
  void put(const std::string& name, const Serializer& part) const;

  void serialize(const std::string& name, double& number) const;
  void serialize(const std::string& name, std::int64_t& number) const;
  void serialize(const std::string& name, std::string& text) const;
  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void serialize(const std::string& name, T& number) const {
    auto wide = static_cast<std::int64_t>(number);
    serialize(name, wide);
    number = static_cast<T>(wide);
  }

  /// An array is kept as little-endian bytes. One of doubles has the tag for that (RFC 8746).
  template <class T>
  void serialize(const std::string& name, std::vector<T>& numbers) const {
    if (!is_loading_) return put_bytes(name, std::as_bytes(std::span(numbers)), std::is_same_v<T, double>);
    const std::span<const std::byte> saved = bytes(name);
    check_size(name, saved.size() % sizeof(T) == 0);
    numbers.resize(saved.size() / sizeof(T));
    std::ranges::copy(saved, std::as_writable_bytes(std::span(numbers)).begin());
  }

  /// Each element of a list serializes itself. A loaded one starts as what `blank` gives.
  template <class List, class Blank>
  void serialize_each(const std::string& name, List& list, const Blank& blank) const {
    const Serializer all = part(name);
    if (is_loading_) list.clear();
    while (is_loading_ && all.has(std::to_string(list.size()))) list.push_back(blank());
    for (int number = 0; auto& element : list) element.serialize(all.part(std::to_string(number++)));
  }

  static void check_size(const std::string& name, bool is_right);

 private:
  Serializer(std::shared_ptr<void> root, void* node, bool is_loading)
      : root_(std::move(root)), node_(node), is_loading_(is_loading) {}

  [[nodiscard]] std::span<const std::byte> bytes(const std::string& name) const;
  void put_bytes(const std::string& name, std::span<const std::byte> bytes, bool are_doubles) const;

  std::shared_ptr<void> root_;  // the types are those of a library that installed headers must not need
  void* node_;
  bool is_loading_;
};

}  // namespace cardumen
