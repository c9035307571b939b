#pragma once

#include <cstdint>

namespace tunable {

// What a call reads of C and writes of D. A SYRK or a HERK keeps to one triangle, with the diagonal.
enum class Uplo : std::uint8_t { full, lower, upper };

}  // namespace tunable
