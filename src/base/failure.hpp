#pragma once

#include <new>
#include <system_error>

#include "base/error.hpp"

namespace sunder {

/// In a catch block: whatever was thrown, as a message for the user.
inline Error current_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return RunError("this machine ran out of memory; lower --memory for smaller tiles");
  } catch (const std::system_error& error) {
    return RunError("{}", error.what());
  } catch (const std::exception& error) {
    return RunError("a fault in sunder itself: {}; please report it with the job file",
                    error.what());
  }
}

/// Throws `error` as the kind that it is, so that a handler for that kind takes it.
[[noreturn]] inline void rethrow(const Error& error) {
  if (error.kind() == Error::Kind::user) throw UserError("{}", error.what());
  throw RunError("{}", error.what());
}

}  // namespace sunder
