#pragma once

/// Settings for glibc's allocator. With any other, these do nothing.
namespace herdmask {

/// Keeps freed memory for the next tensor. By default each large one comes fresh from the system,
/// and faulting its pages in takes longer than filling them.
void reuse_freed_memory();

/// Gives the free pages between allocations back to the system.
void release_freed_memory();

/// Makes threads share few heaps. Each heap keeps memory that no other can use and that cannot be
/// released, which adds up in a server. Call it before starting any thread.
void share_heaps();

}  // namespace herdmask
