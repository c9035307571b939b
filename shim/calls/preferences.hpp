#pragma once

#include "shim/cublas/descriptors.hpp"

// The masks and the workspace limit of an application's preferences, which cublasLtMatmul never gets.
//
// A call that directly follows its thread's queries about the same product, with any n, obeys those. Any
// other may be using an algorithm that it got long ago, so it obeys every mask that the process has given for
// those. Nothing here takes a lock or allocates.
namespace tunable::preferences {

// Notes a query of the heuristic.
void note(const Lt& lt, const DescriptorSet& descriptors, cublasLtMatmulPreference_t preference);

bool any_mask_was_seen();

// Puts the masks into a signature that has been read from descriptors.
void apply(Signature& signature);

// Whether the product has been asked about, and never with so little workspace that cuBLAS would starve.
bool always_offered_workspace(const Signature& signature);

}  // namespace tunable::preferences
