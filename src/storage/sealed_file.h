#pragma once

#include "storage/hdf5_file.h"

namespace manywing {

// A sealed file has the length and the checksum of its content in its HDF5 user block.

/// A sealed file whose bytes are not those that were written.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

/// Writes a sealed file in two parts, of which the second waits for the disk.
class SealedWriter {
 public:
  /// Hands the content to the system, under a temporary name.
  SealedWriter(const fs::path& path, Format format, const std::function<void(const Node&)>& fill);
  /// Seals it, and puts it in the place of `path`. It does not call HDF5, so another thread may do it.
  void commit();

 private:
  Replacement replacement_;
  Descriptor file_;
};

bool is_sealed(const fs::path& path);
/// Verifies the file before HDF5 sees any of it. A file of another kind, which may be huge, is refused by its start.
Node open_sealed(const fs::path& path);

// The same in memory. `name` stands for the bytes in messages.
Bytes seal_hdf5(Format format, const std::function<void(const Node&)>& fill);
Node unseal_hdf5(const Bytes& bytes, const std::string& name);

}  // namespace manywing
