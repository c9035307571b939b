// A restaging cuts D into panels. For each it copies what is misaligned into staging memory, runs an
// aligned product, and copies the result out. K is never cut, so each result is rounded once, and every panel
// runs the same algorithm, so equal rows get equal bits.
#include "shim/kinds/rewrites/restaged/recipe.hpp"

#include <algorithm>
#include <array>

#include "shim/kinds/rewrites/block.hpp"

namespace tunable {
namespace {

// Lines that start on cache lines are read faster; short ones aren't worth the room.
std::int64_t staged_pitch(std::int64_t width_bytes) {
  return round_up(width_bytes, width_bytes >= 1024 ? 128 : fast_alignment);
}

// What lies between `size` and `whole` is a panel of its own.
std::vector<Range> panels_of(std::int64_t size, std::int64_t panel, std::int64_t whole = 0) {
  if (panel == 0) panel = size;
  std::vector<Range> panels;
  for (std::int64_t start = 0; start < size; start += panel)
    panels.push_back({start, std::min(panel, size - start)});
  if (size < whole) panels.push_back({size, whole - size});
  return panels;
}

class Builder {
 public:
  Builder(const Signature& whole, const Restaging& restaging)
      : whole_(whole), restaging_(restaging), granule_(granule(whole)) {}

  std::optional<Recipe> build() {
    const std::int64_t m = restaging_.m == Edge::peel ? round_down(whole_.m, granule_) : whole_.m;
    const std::int64_t n = restaging_.n == Edge::peel ? round_down(whole_.n, granule_) : whole_.n;
    if (restaging_.k == Edge::peel || m == 0 || n == 0 || !panels_are_sound(m, n)) return std::nullopt;

    for (const Range& batches : panels_of(whole_.batch, restaging_.panel_batch)) {
      for (const Range& columns : panels_of(n, restaging_.panel_n, whole_.n)) {
        for (const Range& rows : panels_of(m, restaging_.panel_m, whole_.m))
          add_panel({rows, columns, batches});
      }
    }
    if (too_large_) return std::nullopt;
    return std::move(recipe_);
  }

 private:
  // Room in the staging memory for one operand, and the part of the operand that it holds.
  struct Slot {
    Place place;
    std::int64_t bytes = 0, holds_offset = -1, holds_bytes = 0;
  };

  bool panels_are_sound(std::int64_t m, std::int64_t n) const {
    const auto& [edge_m, edge_n, edge_k, panel_m, panel_n, panel_batch, only] = restaging_;
    if (panel_m < 0 || panel_n < 0 || panel_batch < 0 || panel_m % granule_ != 0 || panel_n % granule_ != 0) {
      return false;
    }
    const auto count = [](std::int64_t size, std::int64_t panel) {
      return panel == 0 || panel >= size ? 1.0 : static_cast<double>(divide_up(size, panel));
    };
    return 3 * (count(m, panel_m) + (m < whole_.m ? 1 : 0)) * (count(n, panel_n) + (n < whole_.n ? 1 : 0)) *
               count(whole_.batch, panel_batch) <=
           Recipe::most_steps;
  }

  bool is_padded(const Signature& panel, Dimension dimension) const {
    const Edge edge = dimension == Dimension::m   ? restaging_.m
                      : dimension == Dimension::n ? restaging_.n
                                                  : restaging_.k;
    return edge != Edge::keep && size_of(edge == Edge::pad ? whole_ : panel, dimension) % granule_ != 0;
  }

  bool must_move(const Signature& panel, Matrix matrix) const {
    if (restaging_.only != 0) return (restaging_.only >> static_cast<int>(matrix) & 1) != 0;
    const Storage held = storage(whole_, matrix);
    return line_alignment(whole_, matrix) < fast_alignment || is_padded(panel, held.along) ||
           is_padded(panel, held.across);
  }

  bool bias_must_move(const Signature& panel) const {
    const std::int64_t stride_bytes = whole_.bias_stride * bytes_of(bias_type_of(whole_));
    return alignment_class(whole_.side_alignment[Side::bias] | stride_bytes) < fast_alignment ||
           is_padded(panel, Dimension::m);
  }

  // The first panel that needs a slot is the largest, unless both sizes are peeled.
  Transfer into_slot(Slot& slot, Place from, const Storage& source, std::int64_t width, std::int64_t lines,
                     bool shared) {
    const std::int64_t bytes = source.element_bytes;
    const std::int64_t pitch = staged_pitch(width * bytes);
    const std::int64_t batches = shared ? 1 : source.batches;
    if (static_cast<double>(pitch) * static_cast<double>(lines) * static_cast<double>(batches) > 0x1p50) {
      too_large_ = true;
      return {};
    }
    if (slot.bytes < pitch * lines * batches) {
      slot = {{Place::staging, recipe_.staging}, round_up(pitch * lines * batches, workspace_alignment)};
      recipe_.staging += slot.bytes;
    }
    return {from,
            slot.place,
            source.ld * bytes,
            source.stride * bytes,
            pitch,
            batches > 1 ? pitch * lines : 0,
            source.width * bytes,
            width * bytes,
            source.lines,
            lines,
            batches};
  }

  // An input that the last panel left in its slot isn't copied again.
  static void copy_unless_held(Slot& slot, const Transfer& transfer, CopyStep& copy) {
    const std::int64_t bytes = transfer.width * transfer.lines * transfer.batches;
    if (slot.holds_offset != transfer.from.offset || slot.holds_bytes != bytes)
      copy.transfers.push_back(transfer);
    slot.holds_offset = transfer.from.offset;
    slot.holds_bytes = bytes;
  }

  // Points one matrix of `inner` at its slot, and returns the transfer that would fill the slot.
  Transfer stage(Matrix matrix, Slot& slot, const BlockProduct& outer, BlockProduct& inner) {
    const Storage source = storage(outer.signature, matrix);
    const Storage padded = storage(inner.signature, matrix);
    ProductStep places = outer.places;
    const bool shared = source.stride == 0 && matrix < Matrix::c;
    const Transfer transfer =
        into_slot(slot, place_of(places, matrix), source, padded.width, padded.lines, shared);
    Operand& layout = operand(inner.signature, matrix);
    layout.ld = transfer.to_pitch / source.element_bytes;
    layout.stride = transfer.to_stride / source.element_bytes;
    layout.alignment = fast_alignment;
    place_of(inner.places, matrix) = transfer.to;
    return transfer;
  }

  void stage_bias(const BlockProduct& outer, BlockProduct& inner, CopyStep& copy) {
    const Signature& part = outer.signature;
    const std::int64_t bytes = bytes_of(bias_type_of(part));
    const Storage source{Dimension::m, Dimension::n, part.m, 1, part.batch, 0, part.bias_stride, bytes};
    const Transfer transfer =
        into_slot(bias_, outer.places.bias, source, inner.signature.m, 1, part.bias_stride == 0);
    inner.signature.bias_stride = transfer.to_stride / bytes;
    inner.signature.side_alignment[Side::bias] = fast_alignment;
    inner.places.bias = transfer.to;
    copy_unless_held(bias_, transfer, copy);
  }

  void add_panel(const Block& block) {
    const BlockProduct outer = product_in_place(whole_, block);
    const Signature& panel = outer.signature;
    BlockProduct inner = outer;
    for (const Dimension dimension : all_dimensions) {
      std::int64_t& size = size_of(inner.signature, dimension);
      if (is_padded(panel, dimension)) size = round_up(size, granule_);
    }

    CopyStep in, out;
    if (must_move(panel, Matrix::a)) copy_unless_held(a_, stage(Matrix::a, a_, outer, inner), in);
    if (must_move(panel, Matrix::b)) copy_unless_held(b_, stage(Matrix::b, b_, outer, inner), in);
    if (uses_bias(whole_.epilogue) && restaging_.only == 0 && bias_must_move(panel))
      stage_bias(outer, inner, in);
    const bool reads_c = whole_.beta != BetaClass::zero;
    if (must_move(panel, Matrix::d) || (reads_c && must_move(panel, Matrix::c))) {
      // C and D share a slot, and the product runs in place there.
      const Transfer c = stage(Matrix::c, d_, outer, inner);
      const Transfer d = stage(Matrix::d, d_, outer, inner);
      inner.signature.in_place = true;
      if (reads_c) in.transfers.push_back(c);
      out.transfers.push_back({d.to, d.from, d.to_pitch, d.to_stride, d.from_pitch, d.from_stride, d.width,
                               d.width, d.lines, d.lines, d.batches});
    }

    if (!in.transfers.empty()) recipe_.steps.emplace_back(std::move(in));
    recipe_.add_product({inner.signature, false}, inner.places);
    if (!out.transfers.empty()) recipe_.steps.emplace_back(std::move(out));
  }

  const Signature& whole_;
  const Restaging& restaging_;
  const std::int64_t granule_;
  Slot a_, b_, d_, bias_;
  bool too_large_ = false;
  Recipe recipe_;
};

}  // namespace

std::optional<Recipe> restaged_recipe(const Signature& signature, const Restaging& restaging) {
  return Builder(signature, restaging).build();
}

}  // namespace tunable
