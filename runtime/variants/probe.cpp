#include "variants/probe.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kiln::detail {
namespace {

constexpr std::uint64_t all_bits = ~std::uint64_t{};
constexpr std::uint64_t alignment_bits = 15;

template <class T> std::uint64_t read_as(const std::byte* place) {
  T value = 0;
  std::memcpy(&value, place, sizeof value);
  return value;
}

std::uint64_t read_number(const std::byte* place, std::uint32_t size) {
  if (size == sizeof(std::uint64_t))
    return read_as<std::uint64_t>(place);
  if (size == sizeof(std::uint32_t))
    return read_as<std::uint32_t>(place);
  return size == sizeof(std::uint16_t) ? read_as<std::uint16_t>(place) : read_as<std::uint8_t>(place);
}

bool has_threads_to_spare(const Geometry& geometry, std::uint64_t resident_threads) {
  const auto [x, y, z] = geometry.threads;
  const std::uint64_t row = std::uint64_t{4} * geometry.block[0];
  // At most a quarter of the threads may be left idle.
  return resident_threads != 0 && x * y * z >= 2 * resident_threads &&
         (x >= 3 * row || 4 * x >= 3 * ((x + row - 1) / row * row));
}

} // namespace

Probe::Probe(const KernelInfo& info, const Facts& known, std::uint64_t resident_threads)
    : sees_all_pointers_(info.followed_pointers.size() <= Reaches().size()),
      resident_threads_(info.uses_blocks() ? 0 : resident_threads) {
  // Lone numbers are more likely to be sizes than those in an array are.
  for (const bool is_lone : {true, false})
    for (const Field& field : info.arguments.fields)
      if ((field.count == 1) == is_lone)
        add_values(field, known);
  for (const std::uint32_t offset :
       std::span(info.followed_pointers).first(std::min(info.followed_pointers.size(), Reaches().size()))) {
    const auto field = std::ranges::find_if(info.arguments.fields, [&](const Field& candidate) {
      const std::uint32_t size = candidate.type.value.size;
      return is_pointer_or_span(candidate.type) && offset >= candidate.offset &&
             offset - candidate.offset < size * candidate.count && (offset - candidate.offset) % size == 0;
    });
    const bool is_found = field != info.arguments.fields.end();
    const bool is_span = is_found && field->type.value.kind == Kind::span;
    pointers_.push_back({.offset = offset,
                         .element_size = is_span ? field->type.element.size : 0,
                         .is_mapped = is_found && (!is_span || field->type.element.size != 0),
                         .is_written = !std::ranges::binary_search(info.read_only_pointers, offset)});
  }
}

void Probe::add_values(const Field& field, const Facts& known) {
  const Layout& layout = field.type.value;
  const bool is_span = layout.kind == Kind::span;
  if (!is_span && (layout.kind == Kind::pointer || layout.kind == Kind::aggregate ||
                   layout.size > sizeof(std::uint64_t) || !std::has_single_bit(layout.size)))
    return;
  for (std::uint32_t index = 0; index < field.count && size() < most_words; ++index) {
    const std::uint32_t offset = field.offset + (index * layout.size) + (is_span ? sizeof(void*) : 0);
    if (std::ranges::find(known.values, offset, &KnownBits::offset) == known.values.end())
      values_.push_back({.offset = offset,
                         .size = std::min<std::uint32_t>(layout.size, sizeof(std::uint64_t)),
                         .is_integer = layout.kind != Kind::floating_point});
  }
}

std::uint64_t Probe::pointer_flags(const LaunchView& launch) const {
  Reaches reaches; // NOLINT(*-member-init): a launch fills what it uses
  std::uint64_t aligned = 0;
  std::uint64_t overlapping = sees_all_pointers_ ? 0 : all_bits;
  for (std::size_t index = 0; const Pointer& pointer : pointers_) {
    const std::uint64_t address = read_as<std::uint64_t>(launch.arguments + pointer.offset);
    aligned |= static_cast<std::uint64_t>((address & alignment_bits) == 0) << index;
    Reach& reach = reaches[index];
    reach = {.begin = 0, .end = all_bits};
    if (std::uint64_t end = 0; pointer.element_size != 0) {
      if (!__builtin_mul_overflow(read_as<std::uint64_t>(launch.arguments + pointer.offset + sizeof(void*)),
                                  pointer.element_size, &end) &&
          !__builtin_add_overflow(address, end, &end))
        reach = {.begin = address, .end = end};
    } else if (pointer.is_mapped) {
      reach = launch.reaches[index];
    }
    for (std::size_t other = 0; other < index; ++other)
      if (reach.begin < reaches[other].end && reaches[other].begin < reach.end &&
          (pointer.is_written || pointers_[other].is_written))
        overlapping |= (std::uint64_t{1} << index) | (std::uint64_t{1} << other);
    ++index;
  }
  return aligned | (~overlapping << first_separate_bit);
}

std::span<const std::uint64_t> Probe::read(const LaunchView& launch,
                                           std::array<std::uint64_t, most_words>& words) const {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    words[dimension] = launch.geometry.threads[dimension];
    words[block_word + dimension] = launch.geometry.block[dimension];
  }
  words[flags_word] = pointer_flags(launch);
  words[spare_word] = has_threads_to_spare(launch.geometry, resident_threads_) ? 1 : 0;
  for (std::size_t index = first_value; const Value& value : values_)
    words[index++] = read_number(launch.arguments + value.offset, value.size);
  return std::span(words).first(size());
}

Pattern Probe::exactly(std::span<const std::uint64_t> words) const {
  return {.mask = Words(size(), all_bits), .bits = {words.begin(), words.end()}};
}

void Probe::widen(Pattern& pattern, const Pattern& other) const {
  for (std::size_t index = 0; index < size(); ++index) {
    std::uint64_t& mask = pattern.mask[index];
    mask &= other.mask[index] & ~(pattern.bits[index] ^ other.bits[index]);
    const std::uint64_t zeros = mask & ~pattern.bits[index];
    if (index == flags_word) {
      // What has failed once is not worth a variant of its own when it holds.
      mask = mask == all_bits ? mask : mask & pattern.bits[index];
    } else if (mask != all_bits) {
      mask = 0;
      // That a size fits 31 bits narrows its arithmetic, and that four divide it aligns its rows.
      if (index >= first_value && values_[index - first_value].is_integer &&
          values_[index - first_value].size >= sizeof(int))
        for (const std::uint64_t part : {all_bits << 31U, std::uint64_t{3}})
          mask |= (zeros & part) == part ? part : 0;
    }
    pattern.bits[index] &= mask;
  }
}

bool Probe::have_same_shape(const Pattern& a, const Pattern& b) const {
  for (std::size_t index = 0; index < size(); ++index)
    if (a.bits[index] != b.bits[index] &&
        (index < first_value ? index != flags_word : values_[index - first_value].is_integer))
      return false;
  return true;
}

void Probe::add_facts(const Pattern& pattern, Facts& facts) const {
  const auto known = [&](std::size_t index) {
    return pattern.mask[index] == all_bits ? pattern.bits[index] : 0;
  };
  LaunchFacts& launch = facts.launch.emplace();
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    launch.threads[dimension] = known(dimension);
    launch.block[dimension] = known(block_word + dimension);
  }
  launch.has_threads_to_spare = known(spare_word) != 0;
  for (std::size_t index = first_value; const Value& value : values_) {
    if (const std::uint64_t mask = pattern.mask[index] & KnownBits::whole(value.size); mask != 0)
      facts.values.push_back(
          {.offset = value.offset, .size = value.size, .mask = mask, .bits = pattern.bits[index] & mask});
    ++index;
  }
  for (std::uint64_t flags = pattern.mask[flags_word] & pattern.bits[flags_word];
       const Pointer& pointer : pointers_) {
    if ((flags & 1U) != 0)
      facts.values.push_back(
          {.offset = pointer.offset, .size = sizeof(void*), .mask = alignment_bits, .bits = 0});
    if (((flags >> first_separate_bit) & 1U) != 0)
      launch.separate.push_back(pointer.offset);
    flags >>= 1U;
  }
}

} // namespace kiln::detail
