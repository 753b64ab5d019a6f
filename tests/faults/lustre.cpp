// Loaded into sunder with LD_PRELOAD, to stand in for Lustre and its library.
//
// All below the folder SUNDER_FAULT_LUSTRE is on Lustre. A file ".layout" holds the layout of its
// folder and those below. A file that is made with a layout of its own is described in the top
// folder's "striped.txt", and linked there as "striped", so a test can see what became of it.
#include <fcntl.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

struct llapi_layout {
  std::string words;
};

extern "C" {

int statfs(const char* path, struct statfs* system) noexcept {
  *system = {};
  if (std::string(path).starts_with(std::getenv("SUNDER_FAULT_LUSTRE")))
    system->f_type = 0x0BD00BD0;
  return 0;
}

ssize_t getxattr(const char* path, const char* name, void* value, size_t size) noexcept {
  for (std::filesystem::path folder = path;
       std::string(name) == "lustre.lov" && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (std::ifstream file{folder / ".layout"})
      return file.read(static_cast<char*>(value), static_cast<std::streamsize>(size)).gcount();
  }
  errno = ENODATA;
  return -1;
}

llapi_layout* llapi_layout_alloc() { return new llapi_layout; }
void llapi_layout_free(llapi_layout* layout) { delete layout; }

int llapi_layout_comp_add(llapi_layout* layout) {
  layout->words += "; ";
  return 0;
}

int llapi_layout_comp_extent_set(llapi_layout* layout, uint64_t start, uint64_t end) {
  layout->words += std::to_string(start) + " to " + std::to_string(end);
  return 0;
}

int llapi_layout_stripe_count_set(llapi_layout* layout, uint64_t count) {
  layout->words += " on " + std::to_string(count);
  return 0;
}

int llapi_layout_file_create(const char* path, int flags, int mode, const llapi_layout* layout) {
  const int file = open(path, flags | O_CREAT | O_EXCL, mode);
  const std::filesystem::path top = std::getenv("SUNDER_FAULT_LUSTRE");
  std::filesystem::create_hard_link(path, top / "striped");
  std::ofstream(top / "striped.txt") << layout->words;
  return file;
}
}
