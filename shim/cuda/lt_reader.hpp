#pragma once

#include <optional>

#include "shim/cuda/arguments.hpp"
#include "shim/cuda/descriptors.hpp"
#include "shim/model/outcome.hpp"

namespace tunable {

// Both return why the call has to be passed through, or nothing if it is understood.

// Fills in what the descriptors say, and the side pointers of `arguments`.
std::optional<Reason> read_descriptors(const Lt& lt, const DescriptorSet& descriptors, Signature& signature,
                                       Arguments& arguments);

// Completes a signature, classic or Lt, with what the pointers and scalars say.
std::optional<Reason> read_arguments(const Arguments& arguments, Signature& signature);

// For both doors: a type or transposition as the signature holds it; false if the shim doesn't know it.
bool narrow(int value, DataType& type);
std::optional<Reason> narrow(int value, ComputeType& type);
bool narrow(int value, DataType of, Transpose& transpose);

}  // namespace tunable
