package io.stateward.state.memory;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.state.StateException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/// Wraps `calloc` and `free`. Closing a shared arena requires a handshake with every JVM thread,
/// which is too expensive for each cache page. Segments are bounds-checked; their owner must drop
/// its references when it frees them.
public final class NativeMemory {
  private static final MethodHandle CALLOC =
      createLibcDowncall("calloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG, JAVA_LONG));
  private static final MethodHandle ALIGNED_ALLOC =
      createLibcDowncall("aligned_alloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG, JAVA_LONG));
  private static final MethodHandle FREE =
      createLibcDowncall("free", FunctionDescriptor.ofVoid(ADDRESS));

  private static final MethodHandle MADVISE =
      createLibcDowncall(
          "madvise", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));

  private static final int MADV_HUGEPAGE = 14;
  public static final long HUGE_PAGE_BYTES = 2 << 20;

  private NativeMemory() {}

  /// Allocates zeroed memory for random access, and requests huge pages to reduce TLB misses. The
  /// advice is specific to Linux; a kernel that ignores it affects only performance.
  static MemorySegment allocateForRandomAccess(long bytes) {
    MemorySegment memory = allocate(bytes);
    requestHugePages(memory);
    return memory;
  }

  /// Allocates [#HUGE_PAGE_BYTES] of uninitialized memory, as one huge page if the kernel allows.
  public static MemorySegment allocateHugePage() {
    MemorySegment memory;
    try {
      memory = (MemorySegment) ALIGNED_ALLOC.invokeExact(HUGE_PAGE_BYTES, HUGE_PAGE_BYTES);
    } catch (Throwable e) {
      throw new StateException("Could not call aligned_alloc", e);
    }
    memory = checkAllocated(memory, HUGE_PAGE_BYTES);
    requestHugePages(memory);
    return memory;
  }

  private static void requestHugePages(MemorySegment memory) {
    long from = (memory.address() + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
    long to = (memory.address() + memory.byteSize()) & -HUGE_PAGE_BYTES;
    if (from < to) {
      try {
        int _ = (int) MADVISE.invokeExact(from, to - from, MADV_HUGEPAGE);
      } catch (Throwable e) {
        throw new StateException("Could not call madvise", e);
      }
    }
  }

  /// Allocates zeroed memory.
  public static MemorySegment allocate(long bytes) {
    MemorySegment memory;
    try {
      memory = (MemorySegment) CALLOC.invokeExact(bytes, 1L);
    } catch (Throwable e) {
      throw new StateException("Could not call calloc", e);
    }
    return checkAllocated(memory, bytes);
  }

  private static MemorySegment checkAllocated(MemorySegment memory, long bytes) {
    if (memory.address() == 0) {
      throw new OutOfMemoryError(
          "Could not allocate " + bytes + " bytes of native memory for the state cache");
    }
    return memory.reinterpret(bytes);
  }

  /// Returns a little-endian view of `memory` for frequent accesses. Those of a segment are as fast
  /// only once the optimizing compiler has inlined them, which can take a minute if many tasks
  /// share few cores.
  public static ByteBuffer toBuffer(MemorySegment memory) {
    return memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  public static void free(MemorySegment memory) {
    try {
      FREE.invokeExact(memory);
    } catch (Throwable e) {
      throw new StateException("Could not call free", e);
    }
  }

  /// Binds a function of the C library.
  public static MethodHandle createLibcDowncall(
      String name, FunctionDescriptor signature, Linker.Option... options) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options);
  }
}
