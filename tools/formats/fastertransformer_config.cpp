// The gemm_config.in of FasterTransformer. It names m, n and k, so it would pass for a table of shapes.
#include "tools/formats/importer.hpp"

namespace tunable {
namespace {

bool recognises(const Input& input) {
  LineReader lines = input.head_lines();
  for (Line line; lines.next(line);) {
    if (line.text.find("### batchCount") != std::string_view::npos) return true;
  }
  return false;
}

void read(Input& /*input*/, Tally& tally) {
  tally.refuse(0,
               "FasterTransformer's gemm_config.in doesn't say which matrices are transposed; record the "
               "program with CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=x.log instead");
}

}  // namespace

const Importer fastertransformer_importer{"FasterTransformer configuration", recognises, read};

}  // namespace tunable
