#include "kernels/cuda/gpu.h"

#include <dlfcn.h>

#include <cstdlib>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

cuda::Driver& load_driver() {
  const char* const named = std::getenv("MANYWING_CUDA_MODULE");
  const char* const file = named != nullptr && *named != 0 ? named : "libmanywing_cuda.so";
  void* const module = ::dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    refuse(
        "device = \"cuda\" needs the CUDA module and cuBLAS, which cannot be loaded ({}). Build manywing where CUDA is "
        "installed, or use device = \"cpu\".",
        ::dlerror());
  }
  const auto entry = reinterpret_cast<decltype(&manywing_cuda_driver)>(::dlsym(module, "manywing_cuda_driver"));
  cuda::Driver* const driver = entry == nullptr ? nullptr : entry(cuda::build_mark().c_str());
  if (driver == nullptr) refuse("{} is not the CUDA module of this build of manywing. Build the two together.", file);
  return *driver;
}

cuda::Driver& driver() {
  static cuda::Driver& loaded = load_driver();
  return loaded;
}

}  // namespace

std::vector<cuda::Card> find_cards() {
  cuda::Driver& loaded = driver();
  try {
    return loaded.cards();
  } catch (const std::runtime_error& error) {
    refuse("device = \"cuda\" needs a GPU, and CUDA finds none ({}). Run where there is one, or use device = \"cpu\".",
           error.what());
  }
}

std::shared_ptr<Gpu> Gpu::open(size_t place_on_host) {
  const std::vector<cuda::Card> cards = find_cards();
  const size_t index = place_on_host % cards.size();
  std::shared_ptr<Gpu> gpu(new Gpu(index, cards[index]));
  require_sound(gpu);
  return gpu;
}

void Gpu::within_memory(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::bad_alloc&) {
    refuse(
        "The GPU has too little memory: {} has {}, of which this or other work has taken all but {}. Lower batch_size, "
        "members or the `hidden` sizes, or use device = \"cpu\".",
        card_.name, format_bytes(static_cast<double>(card_.bytes)),
        format_bytes(static_cast<double>(driver().free_bytes(index_))));
  }
}

std::shared_ptr<std::byte> Gpu::allocate(size_t bytes) {
  std::byte* memory = nullptr;
  within_memory([&] { memory = driver().allocate(index_, std::max<size_t>(1, bytes)); });
  return {memory, [index = index_](std::byte* ending) { driver().release(index, ending); }};
}

std::shared_ptr<cuda::Queue> Gpu::borrow_queue() {
  const std::scoped_lock lock(mutex_);
  if (idle_queues_.empty()) within_memory([&] { idle_queues_.push_back(driver().open_queue(index_)); });
  cuda::Queue* const queue = idle_queues_.back().release();
  idle_queues_.pop_back();
  return {queue, [gpu = shared_from_this()](cuda::Queue* returned) {
            const std::scoped_lock returning(gpu->mutex_);
            gpu->idle_queues_.emplace_back(returned);
          }};
}

void Gpu::note_need() {
  const std::scoped_lock lock(mutex_);
  room_for_work_ = std::max(room_for_work_, card_.bytes - driver().free_bytes(index_));
}

bool Gpu::Mirror::covers(std::uintptr_t start, size_t bytes) const {
  const auto own = reinterpret_cast<std::uintptr_t>(host.data());
  return start >= own && start + bytes <= own + host.size();
}

std::byte* Gpu::Mirror::place_of(std::uintptr_t address) const {
  const auto own = reinterpret_cast<std::uintptr_t>(host.data());
  return memory.get() + own % kAlignedBytes + (address - own);
}

Gpu::Mirror Gpu::mirror(std::span<const std::byte> host) { return {host, allocate(host.size() + kAlignedBytes)}; }

std::shared_ptr<const Gpu::Mirror> Gpu::hold(std::span<const std::byte> host, cuda::Queue& queue) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(held_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Mirror>& known = held_[{host.data(), host.size()}];
  if (auto shared = known.lock()) return shared;
  if (host.size() + room_for_work_ > driver().free_bytes(index_)) return nullptr;
  const auto made = std::make_shared<const Mirror>(mirror(host));
  queue.upload(host, made->place_of(reinterpret_cast<std::uintptr_t>(host.data())));
  queue.wait();  // Other queues may read it at once.
  known = made;
  return made;
}

}  // namespace manywing
