#pragma once

namespace cardumen::cli {

/// Returns the exit status.
int execute(int count, char** words);

}  // namespace cardumen::cli
