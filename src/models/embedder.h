#pragma once

#include <functional>
#include <mutex>

#include "config/choices.h"
#include "core/rows.h"
#include "models/parameters.h"

namespace manywing {

/// One step of an embedder, for programs that show or export it. Values are numbered: first the transformed views, and
/// then the result of each operation in turn. The last is the embedding.
struct Operation {
  enum class Kind {
    kDense,          ///< activation(input weight + bias)
    kZeroIfAbsent,   ///< its first input, or zeros in the rows that lack the view which is its second
    kOtherIfAbsent,  ///< the same with its third input in place of zeros
    kUnit,           ///< each row over the root of its squared length plus `softness`
    kConcatenate,
    kSum,
    kMean,
    kBins,  ///< its input, and after that the code by the bins in `weight`
    /// Of the known cells of the view that is its input, under each topic's Gaussians, and less the highest of those.
    /// `weight` has the means, and `bias` the deviations.
    kLogDensity,
    kSoftmax  ///< of input + bias
  };

  Kind kind;
  std::vector<size_t> inputs;
  const Parameter* weight = nullptr;
  const Parameter* bias = nullptr;  ///< a harmonium has none
  bool bias_per_count = false;      ///< whether the bias is multiplied by the sum of the row's inputs
  Activation activation = Activation::kLinear;
  float softness = 0;
};

/// Turns the views of a row into its embedding.
class Embedder {
 public:
  virtual ~Embedder() = default;

  virtual size_t dimensions() const = 0;
  virtual size_t most_rows() const = 0;
  /// Takes up to `most_rows` rows of each view. The result is valid until the next call.
  virtual ConstWindow embed(std::span<const Input> views) = 0;
  /// The same, but each row is that of one member alone, unless the model has no such member.
  virtual ConstWindow embed_apart(std::span<const Input> views, std::span<const std::uint8_t> /*members*/) {
    return embed(views);
  }
  /// What `embed` computes. An absent view's values are zeros. Empty if it iterates, which no list can say.
  virtual std::vector<Operation> operations() const = 0;
};

/// Rows that are encoded at a time outside a training step: enough for the products to run at full speed.
inline constexpr size_t kEmbeddingBlock = 256;

class Gpu;
class GpuEmbedder;

/// Encodes any number of rows, in blocks that several threads share, or that a GPU takes.
class BlockEmbedder {
 public:
  /// `make` gives an embedder for kEmbeddingBlock rows, or for all that will come. Each thread gets one.
  explicit BlockEmbedder(std::function<std::unique_ptr<Embedder>()> make, std::shared_ptr<Gpu> gpu = nullptr);

  size_t dimensions() const { return dimensions_; }
  /// `members` are those of `Embedder::embed_apart`, or empty. Several threads may call it at once.
  Matrix embed(std::span<const Input> views, std::span<const std::uint8_t> members = {});
  /// After the parameters have changed, of which a GPU has its own copy.
  void note_new_parameters() { on_gpu_.reset(); }

 private:
  std::unique_ptr<Embedder> borrow();

  std::function<std::unique_ptr<Embedder>()> make_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Embedder>> idle_;
  size_t dimensions_;
  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<GpuEmbedder> on_gpu_;
};

}  // namespace manywing
