#include "engine/store/lustre.hpp"

#include <fcntl.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>

#include "base/bytes.hpp"
#include "device/shared_library.hpp"

// From Lustre's own library, whose header is not needed to build.
extern "C" {
struct llapi_layout;
llapi_layout* llapi_layout_alloc();
void llapi_layout_free(llapi_layout*);
int llapi_layout_comp_add(llapi_layout*);
int llapi_layout_comp_extent_set(llapi_layout*, uint64_t start, uint64_t end);
int llapi_layout_stripe_count_set(llapi_layout*, uint64_t count);
int llapi_layout_file_create(const char* path, int flags, int mode, const llapi_layout*);
}

namespace sunder {
namespace {

namespace fs = std::filesystem;

/// A small file is faster on one server. Lustre takes fewer stripes if it has fewer servers.
constexpr uint64_t unstriped_bytes = 256 << 20;
constexpr uint64_t stripes = 8;

bool is_on_lustre(const fs::path& folder) {
  constexpr int lustre_magic = 0x0BD00BD0;
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 && system.f_type == lustre_magic;
}

/// The layout that a folder gives to new files, or nothing if none has been set.
Bytes layout_of(const fs::path& folder) {
  Bytes layout(1 << 16, 0);  // the most that an attribute holds
  const ssize_t size = getxattr(folder.c_str(), "lustre.lov", layout.data(), layout.size());
  layout.resize(std::max<ssize_t>(size, 0));
  return layout;
}

/// A layout without pools or components is 32 bytes, and has its count at byte 28.
bool has_one_stripe(const Bytes& layout) {
  return layout.empty() || (layout.size() == 32 &&
                            ByteReader(std::string_view(layout).substr(28)).get<uint16_t>() <= 1);
}

/// A folder whose layout is not that of the whole file system has it by someone's choice.
bool needs_stripes(const fs::path& folder) {
  if (!is_on_lustre(folder)) return false;
  fs::path top = fs::canonical(folder);
  while (top.has_relative_path() && is_on_lustre(top.parent_path())) top = top.parent_path();
  const Bytes by_default = layout_of(top);
  const Bytes own = layout_of(folder);
  return has_one_stripe(by_default) && (own.empty() || own == by_default);
}

}  // namespace

void create_striped_on_lustre(const std::string& path) try {
  if (!needs_stripes(fs::absolute(path).parent_path())) return;
  const SharedLibrary lustre("liblustreapi.so.1");
  const auto release = SUNDER_SYMBOL(lustre, llapi_layout_free);
  const std::unique_ptr<llapi_layout, decltype(release)> layout(
      SUNDER_SYMBOL(lustre, llapi_layout_alloc)(), release);
  const auto set_component = [&](uint64_t start, uint64_t end, uint64_t count) {
    return SUNDER_SYMBOL(lustre, llapi_layout_comp_extent_set)(layout.get(), start, end) == 0 &&
           SUNDER_SYMBOL(lustre, llapi_layout_stripe_count_set)(layout.get(), count) == 0;
  };
  if (layout && set_component(0, unstriped_bytes, 1) &&
      SUNDER_SYMBOL(lustre, llapi_layout_comp_add)(layout.get()) == 0 &&
      set_component(unstriped_bytes, UINT64_MAX, stripes)) {
    close(SUNDER_SYMBOL(lustre, llapi_layout_file_create)(path.c_str(), O_WRONLY, 0666,
                                                          layout.get()));
  }
} catch (const std::runtime_error&) {
  // Without the library, the file is made as any other.
}

}  // namespace sunder
