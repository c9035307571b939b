#include "shim/trials/operands.hpp"

#include <algorithm>
#include <vector>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

using kernels::Pattern;

constexpr int most_copies = 256;
constexpr std::int64_t most_rotated_bytes = gib;
constexpr int array_roles[] = {Role::a, Role::b, Role::d};

// Pointers from the start of one array to the next.
std::int64_t array_pitch(const Signature& signature) { return round_up(signature.batch, 32); }

}  // namespace

int Operands::copies_to_rotate(const Signature& signature, std::int64_t l2_bytes) {
  const double copies = 2.5 * static_cast<double>(l2_bytes) / bytes_moved(signature);
  // A thin slice of a large array spans far more than it moves. It is timed on the copies that can be had.
  const std::int64_t most =
      std::clamp<std::int64_t>(most_rotated_bytes / bytes_for(signature, 1), 1, most_copies);
  return copies < 0.5 ? 1 : static_cast<int>(std::min(copies + 2, static_cast<double>(most)));
}

Operands::Placements Operands::place(const BufferShapes& shapes, int copies) {
  Placements placements;
  std::int64_t end = 0;
  for (int role = 0; role < Role::count; ++role) {
    const BufferShape& shape = shapes[role];
    if (!shape.exists()) continue;
    Placement& placement = placements[role];
    placement.offset = end;
    placement.pitch = round_up(shape.misalignment + shape.view.span_bytes(), 1024) + 2 * guard_bytes;
    placement.copies = std::max(role <= Role::d ? copies : 1, shape.is_output ? 2 : 1);
    end += placement.pitch * placement.copies;
  }
  placements.back().offset = end;
  return placements;
}

std::int64_t Operands::bytes_for(const Signature& signature, int copies) {
  // A single copy that is beyond any GPU can't be multiplied by the count without overflow.
  const BufferShapes shapes = buffer_shapes(signature);
  const std::int64_t least = place(shapes, 1).back().offset;
  return least > 1024 * gib ? least : place(shapes, copies).back().offset + arrays_bytes(signature, copies);
}

std::int64_t Operands::arrays_bytes(const Signature& signature, int copies) {
  const std::int64_t arrays = signature.pointer_array ? std::ssize(array_roles) * std::max(copies, 2) : 0;
  return arrays * array_pitch(signature) * std::int64_t{sizeof(std::uint64_t)};
}

Operands::Operands(Gpu& gpu, CUstream stream, const Signature& signature, int copies)
    : gpu_(gpu),
      stream_(stream),
      signature_(signature),
      shapes_(buffer_shapes(signature)),
      copies_(copies),
      placements_(place(shapes_, copies)),
      memory_(gpu.driver(), gpu.trial_pool(), stream,
              placements_.back().offset + arrays_bytes(signature, copies)) {
  if (signature.pointer_array) write_arrays();
  randomize(std::max(copies, 2));
}

// They follow the operands: for each copy, A's, B's and D's.
void Operands::write_arrays() const {
  std::vector<std::uint64_t> pointers;
  for (int copy = 0; copy < std::max(copies_, 2); ++copy) {
    for (const int role : array_roles) {
      const kernels::View matrices = view(role, copy);
      for (std::int64_t i = 0; i < array_pitch(signature_); ++i)
        pointers.push_back(i < signature_.batch ? matrices.address + matrices.offset_of(0, 0, i) : 0);
    }
  }
  const Driver& driver = gpu_.driver();
  driver.check(driver.cuMemcpyHtoDAsync(array(Role::a, 0), pointers.data(), arrays_bytes(signature_, copies_),
                                        stream_),
               "sending arrays of pointers");
}

std::uint64_t Operands::array(int role, int copy) const {
  const std::int64_t number = copy % std::max(copies_, 2) * std::ssize(array_roles) +
                              (std::ranges::find(array_roles, role) - std::begin(array_roles));
  return memory_.address() + placements_.back().offset +
         number * array_pitch(signature_) * sizeof(std::uint64_t);
}

std::uint64_t Operands::slot(int role, int copy) const {
  const Placement& placement = placements_[role];
  return memory_.address() + placement.offset + placement.pitch * (copy % placement.copies);
}

kernels::View Operands::view(int role, int copy) const {
  if (role == Role::b && is_rank_update(signature_)) role = Role::a;
  kernels::View view = shapes_[role].view;
  if (shapes_[role].exists()) view.address = slot(role, copy) + guard_bytes + shapes_[role].misalignment;
  return view;
}

Arguments Operands::arguments(int input_copy, int output_copy) const {
  const auto pointer = [&](int role) {
    const int copy = shapes_[role].is_output ? output_copy : input_copy;
    return pointer_to(signature_.pointer_array && role <= Role::d ? array(role, copy)
                                                                  : view(role, copy).address);
  };
  Arguments arguments;
  arguments.alpha = shapes_[Role::alpha].exists() ? pointer(Role::alpha) : &host_alpha_;
  arguments.beta = shapes_[Role::beta].exists() ? pointer(Role::beta) : &host_beta_;
  if (signature_.pointer_mode == PointerMode::alpha_vector_beta_zero) arguments.beta = nullptr;
  arguments.a = pointer(Role::a);
  arguments.b = pointer(Role::b);
  arguments.c = pointer(signature_.in_place ? Role::d : Role::c);
  arguments.d = pointer(Role::d);
  for (int side = 0; side < Side::count; ++side) arguments.side[side] = pointer(Role::of_side(side));
  arguments.stream = stream_;
  return arguments;
}

void Operands::fill(int role, int copy, Pattern pattern) const {
  if (!shapes_[role].exists()) return;
  const kernels::View target = view(role, copy);
  sweep(gpu_, kernels::Fill{target, pattern}, target, stream_);
}

Pattern Operands::seeded_for(int role, Pattern pattern) const {
  pattern.is_twin = role == Role::b && signature_.b_is_a;
  pattern.seed += pattern.is_twin ? Role::a : role;
  return pattern;
}

void Operands::erase(int role, int copy) const {
  if (!shapes_[role].exists()) return;
  const Driver& driver = gpu_.driver();
  driver.check(driver.cuMemsetD8Async(slot(role, copy), kernels::sentinel, placements_[role].pitch, stream_),
               "erasing an operand");
}

void Operands::set_scalars(const Scalars& scalars, const Pattern& alpha_signs) {
  kernels::save(address_of(&host_alpha_), signature_.scale_type, scalars.alpha);
  kernels::save(address_of(&host_beta_), signature_.scale_type, scalars.beta);
  Pattern alpha = alpha_signs;
  alpha.scale = scalars.alpha;
  fill(Role::alpha, 0, alpha);
  fill(Role::beta, 0, {Pattern::Kind::constant, scalars.beta});
}

void Operands::randomize(int copies) {
  for (int role = 0; role < Role::count; ++role) {
    if (role == Role::alpha || role == Role::beta) continue;
    const bool is_scale = role >= Role::of_side(Side::a_scale);
    const double size = role == Role::of_side(Side::aux) && shapes_[role].view.type == DataType::i8 ? 127
                        : is_integer(shapes_[role].view.type)                                       ? 4
                                                                                                    : 1;
    // All copies hold the same values, so that any two outputs can be compared.
    const Pattern pattern =
        seeded_for(role, {is_scale ? Pattern::Kind::positive : Pattern::Kind::uniform, {size}});
    for (int copy = 0; copy < std::min(copies, placements_[role].copies); ++copy) fill(role, copy, pattern);
  }
  const double beta = signature_.beta == BetaClass::zero ? 0 : is_integer(signature_.scale_type) ? 1 : 0.5;
  set_scalars({{1}, {beta}});
}

}  // namespace tunable
