// The files of KILN_DUMP and KILN_OVERRIDE, which have the same names from run to run.
#pragma once

#include <job/image.hpp>
#include <job/job.hpp>

namespace kiln::detail {

/// Writes each stage, and the image. Throws `Error` if it cannot.
void write_dumps(const std::string& directory, const Job& job, const Image& image);

/// The file in `directory`, which may be empty, that has the name of the image's dump.
std::optional<std::string> find_edited(const std::string& directory, const Job& job, const Image& image);

} // namespace kiln::detail
