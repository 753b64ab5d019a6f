#pragma once

#include <string>

namespace sunder {

/// Where Lustre's default would keep all of a new file on one server, creates it empty, with a
/// layout that spreads it once it is large. Anywhere else, or if that fails, nothing happens.
void create_striped_on_lustre(const std::string& path);

}  // namespace sunder
