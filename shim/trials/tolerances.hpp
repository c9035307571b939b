// How far a correct result may lie from the true one, or from another correct one.
#pragma once

#include "shim/problem/signature.hpp"

namespace tunable {

// The error that adding up a product's terms may cost, over the root of the sum of their squares.
double summation_noise(const Signature& signature);

// The distance between two correct results on the random operands, where they are near zero.
double noise_on_random_data(const Signature& signature);

// A SYRK's or a HERK's diagonal adds squares, so this error may come on top, relative to the sum itself.
double noise_on_the_diagonal(const Signature& signature);

}  // namespace tunable
