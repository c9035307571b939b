#pragma once

#include "shim/calls/live_call.hpp"
#include "shim/calls/lt_reader.hpp"

namespace tunable {

// A call of cublasLtMatmul.
class LtCall final : public LiveCall {
 public:
  // As the application gives it, before anything is made of it.
  struct Given {
    decltype(&cublasLtMatmul) real;
    cublasLtHandle_t handle;
    DescriptorSet descriptors;
    Arguments arguments;
    const cublasLtMatmulAlgo_t* algorithm;
  };

  LtCall(const Given& given, const KnownDescriptors& known, Gpu* gpu)
      : LiveCall(gpu, given.handle, given.arguments),
        real_(given.real),
        set_(given.descriptors),
        known_(known),
        algorithm_(given.algorithm) {}

  // Of all that the signature and the site are made from. Nothing where earlier calls have a say too.
  static std::optional<Hash> fingerprint_of(const Given& given, const KnownDescriptors& known,
                                            std::uint64_t context, const Settings& settings);

  std::optional<Reason> read(int major, const Settings& settings) override;

  std::optional<Reason> check_in_full() const noexcept override;
  Status forward() noexcept override;
  std::uint64_t style_digest() const override;

 private:
  CallStyle style() const override;

  decltype(&cublasLtMatmul) real_;
  const DescriptorSet& set_;
  const KnownDescriptors& known_;
  const cublasLtMatmulAlgo_t* algorithm_;
  bool check_can_wait_ = false;
};

}  // namespace tunable
