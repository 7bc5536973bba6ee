// Whole messages over the socket between an application and its compiler.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// False once the other end has gone. Never raises SIGPIPE.
bool send_message(int socket, std::string_view message);
/// Empty once the other end has gone.
std::optional<std::string> receive_message(int socket);

} // namespace kiln
