#pragma once

/// Marks a function that is compiled both for the processor and for the GPU. It may call only its like, and constexpr
/// functions that are as plain as those of std::span.
#ifdef __CUDACC__
#define MANYWING_ANYWHERE __device__
#else
#define MANYWING_ANYWHERE
#endif
