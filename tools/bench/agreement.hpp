#pragma once

#include "tools/bench/product.hpp"
#include "tools/bench/timing.hpp"

namespace tunable::bench {

// How far two ways of making a call differ, relative to the largest element: on pieces from all over the
// output, its edges included. NaN if either leaves an element unwritten or not finite.
double output_difference(const Application& application, const Product& product, const Caller& first,
                         const Caller& second);

// What rounding and another order of summation can explain.
double difference_allowed(const Signature& signature);

}  // namespace tunable::bench
