#include "support/serializer.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace cardumen {
namespace {

using Tree = nlohmann::json;

Tree& tree(void* node) { return *static_cast<Tree*>(node); }

Tree& field_of(Tree& node, const std::string& name, bool (Tree::*has_type)() const noexcept) {
  const auto found = node.find(name);
  if (found == node.end() || !((*found).*has_type)()) throw InputError("the saved state lacks '{}'", name);
  return *found;
}

}  // namespace

Serializer::Serializer() : root_(std::make_shared<Tree>(Tree::object())), node_(root_.get()), is_loading_(false) {}

Serializer Serializer::from_cbor(std::string_view bytes) {
  const auto root = std::make_shared<Tree>(Tree::from_cbor(bytes, true, false, Tree::cbor_tag_handler_t::store));
  if (!root->is_object()) throw InputError("the saved state is damaged");
  return {root, root.get(), true};
}

std::string Serializer::to_cbor() const {
  std::string bytes;
  Tree::to_cbor(tree(node_), bytes);
  return bytes;
}

Serializer Serializer::part(const std::string& name) const {
  if (!is_loading_ && !has(name)) tree(node_)[name] = Tree::object();
  return {root_, &field_of(tree(node_), name, &Tree::is_object), is_loading_};
}

bool Serializer::has(const std::string& name) const { return tree(node_).contains(name); }

void Serializer::erase(const std::string& name) const { tree(node_).erase(name); }

void Serializer::put(const std::string& name, const Serializer& part) const { tree(node_)[name] = tree(part.node_); }

void Serializer::serialize(const std::string& name, double& number) const {
  if (!is_loading_) tree(node_)[name] = number;
  number = field_of(tree(node_), name, &Tree::is_number).get<double>();
}

void Serializer::serialize(const std::string& name, std::int64_t& number) const {
  if (!is_loading_) tree(node_)[name] = number;
  number = field_of(tree(node_), name, &Tree::is_number_integer).get<std::int64_t>();
}

void Serializer::serialize(const std::string& name, std::string& text) const {
  if (!is_loading_) tree(node_)[name] = text;
  text = field_of(tree(node_), name, &Tree::is_string).get<std::string>();
}

void Serializer::check_size(const std::string& name, bool is_right) {
  if (!is_right) throw InputError("the saved state's '{}' has the wrong size", name);
}

std::span<const std::byte> Serializer::bytes(const std::string& name) const {
  return std::as_bytes(std::span(field_of(tree(node_), name, &Tree::is_binary).get_binary()));
}

void Serializer::put_bytes(const std::string& name, std::span<const std::byte> bytes, bool are_doubles) const {
  constexpr std::uint8_t kLittleEndianDoubles = 86;
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  Tree& field = tree(node_)[name] = Tree::binary({first, first + bytes.size()});
  if (are_doubles) field.get_binary().set_subtype(kLittleEndianDoubles);
}

}  // namespace cardumen
