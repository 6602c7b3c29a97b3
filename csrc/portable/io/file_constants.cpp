#include "io/file_constants.h"

#include <algorithm>
#include <climits>

#include "io/file.h"

namespace esgen::io {
namespace {

// The longest end of `stated` that names a file in `folder`, as a whole path; empty if there is none.
std::string FindBelow(const std::string &folder, const std::string &stated) {
  for (size_t start = 0; start < stated.size();) {
    const std::string found = Resolved(folder + stated.substr(start));
    if (found.size() > folder.size() && found.compare(0, folder.size(), folder) == 0) return found;
    start = std::min(stated.find('/', start), stated.size()) + 1;
  }
  return {};
}

}  // namespace

void FindFileConstants(Graph &root, const std::string &path) {
  // All exports go to the same folder by default, so the path in a moved one may lead to the weights of a later one.
  const bool is_export = root.attrs.Find("_executor_type") != nullptr;
  std::string folder;
  for (Node *node : root.AllNodes()) {
    const std::string *stated = node->Is("FileConstant") ? node->attrs.Get<std::string>("file_path") : nullptr;
    if (stated == nullptr || stated->size() > PATH_MAX) continue;
    const std::string current = Resolved(*stated);
    if (!current.empty() && !is_export) continue;
    if (folder.empty()) folder = FolderOf(Resolved(path));
    if (std::string found = FindBelow(folder, *stated); !found.empty() && found != current)
      node->attrs.Set("file_path", std::move(found));
  }
}

}  // namespace esgen::io
