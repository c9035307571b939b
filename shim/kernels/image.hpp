#pragma once

namespace tunable {

// The kernels of one FAMILY.cu, which the build embeds as `extern "C" const Image tunable_image_FAMILY`.
// Those of FAMILY.sm_90a.cu are `tunable_image_FAMILY_sm_90a`.
struct Image {
  // False if the build's compiler was too old for it.
  bool is_built() const { return *machine_code != 0; }

  const char* machine_code;
  const char* portable_code;  // PTX. Empty for a family that is written for one architecture.
};

extern "C" const Image tunable_image_copy, tunable_image_transpose, tunable_image_probes, tunable_image_empty;

}  // namespace tunable
