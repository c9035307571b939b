#include "shim/model/format.hpp"
#include "shim/store/results_file.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/loading.hpp"
#include "tools/cli/output.hpp"

namespace tunable::cli {

int merge_command(const FileArguments& files) {
  const LoadedResults results = load_results(files.inputs, files.strict);
  // A skipped row may be one that a later version wrote.
  refuse_to_overwrite(files.output, results.incomplete);
  const std::deque<Winner> winners = merge(results.winners);
  write_output(files.output, results_text(results.platform, winners));
  tell(format("{} from {} in {}", counted(winners.size(), "winner"), counted(results.winners.size(), "row"),
              counted(files.inputs.size(), "file")));
  return 0;
}

}  // namespace tunable::cli
