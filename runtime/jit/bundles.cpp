#include "jit/bundles.hpp"

#include <job/bundle.hpp>
#include <job/environment.hpp>
#include <kiln/bundle.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <sstream>

namespace kiln::detail {
namespace {

class Registry {
public:
  /// Never destroyed, since a library's destructors may run after this one's.
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void add(Bundle bundle) {
    const std::scoped_lock lock(mutex_);
    loaded_.push_back(std::make_shared<const Bundle>(std::move(bundle)));
  }

  /// Reading waits until a kernel is wanted, where an error can be thrown.
  void embed(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    embedded_.push_back({.bytes = bytes, .bundle = nullptr});
  }

  void remove(const char* bytes) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(embedded_, [&](const Embedded& entry) { return entry.bytes.data() == bytes; });
  }

  std::vector<std::shared_ptr<const Bundle>> all() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<const Bundle>> bundles = loaded_;
    std::istringstream paths(setting("KILN_BUNDLE"));
    for (std::string path; std::getline(paths, path, ':');)
      if (!path.empty()) {
        if (!named_[path])
          named_[path] = std::make_shared<const Bundle>(Bundle::from_file(path));
        bundles.push_back(named_[path]);
      }
    for (Embedded& entry : embedded_) {
      if (!entry.bundle)
        entry.bundle = std::make_shared<const Bundle>(std::string(entry.bytes), "<embedded>");
      bundles.push_back(entry.bundle);
    }
    return bundles;
  }

private:
  struct Embedded {
    std::string_view bytes;
    std::shared_ptr<const Bundle> bundle;
  };

  std::mutex mutex_;
  std::vector<std::shared_ptr<const Bundle>> loaded_;
  std::map<std::string, std::shared_ptr<const Bundle>> named_;
  std::vector<Embedded> embedded_;
};

/// Of two targets that one device runs, the higher makes more use of it. Levels of x86-64 sort by name.
auto rank(const Target& target) {
  return std::tuple(target.capability(), !target.processor.ends_with("-generic"),
                    target.sramecc.has_value() + target.xnack.has_value(), target.processor);
}

} // namespace

BundleSearch search_bundles(const Job& job, const Target& device) {
  const std::vector<std::shared_ptr<const Bundle>> bundles = Registry::instance().all();
  if (bundles.empty())
    return {};
  BundleSearch search{.images = {},
                      .reason = "no bundle has it with this source, these types and these options"};
  std::vector<std::pair<Target, Image>> usable;
  const Hash identity = identity_of(job);
  for (const std::shared_ptr<const Bundle>& bundle : bundles)
    for (BundledKernel& kernel : bundle->find(identity)) {
      const Dependencies dependencies = dependencies_of(kernel.headers, job);
      if (const BundledHeader* header = first_changed(kernel.headers, job)) {
        search.reason =
            fmt::format("the bundle '{}' was built with another '{}'", bundle->origin(), header->name);
        continue;
      }
      search.reason = fmt::format("the bundle '{}' has it only for", bundle->origin());
      for (BundledImage& image : kernel.images) {
        search.reason += ' ' + image.target.id();
        if (!job.target.runs(image.target))
          continue;
        // Machine code runs only within one major version.
        if (image.target.capability() / 10 != device.capability() / 10)
          image.cubin.clear();
        usable.emplace_back(image.target, Image{.dependencies = dependencies,
                                                .code = std::move(image.code),
                                                .info = std::move(image.info),
                                                .cubin = std::move(image.cubin)});
      }
    }
  std::ranges::sort(usable, std::greater(), [](const auto& entry) { return rank(entry.first); });
  for (auto& [target, image] : usable)
    search.images.push_back(std::move(image));
  return search;
}

} // namespace kiln::detail

void kiln::load_bundle(const std::string& path) { detail::Registry::instance().add(Bundle::from_file(path)); }

void kiln_embed_bundle(const char* bytes, std::size_t size) {
  kiln::detail::Registry::instance().embed({bytes, size});
}

void kiln_remove_bundle(const char* bytes) { kiln::detail::Registry::instance().remove(bytes); }
