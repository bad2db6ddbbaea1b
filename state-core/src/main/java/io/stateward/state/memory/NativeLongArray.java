package io.stateward.state.memory;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/// An array of initially zero `long`s in native memory, for random access. It may exceed the 2 GiB
/// of one buffer. After [#free], accesses throw.
public final class NativeLongArray {
  private static final int CHUNK_BITS = 27;
  private static final int CHUNK_MASK = (1 << CHUNK_BITS) - 1;

  private final int length;
  private MemorySegment memory;
  private ByteBuffer[] chunks;

  public NativeLongArray(int length) {
    this.length = length;
    memory = NativeMemory.allocateForRandomAccess(getSizeBytes());
    chunks = new ByteBuffer[Math.ceilDiv(length, 1 << CHUNK_BITS)];
    long chunkBytes = (long) Long.BYTES << CHUNK_BITS;
    Arrays.setAll(
        chunks,
        chunk -> {
          MemorySegment rest = memory.asSlice(chunk * chunkBytes);
          return NativeMemory.toBuffer(rest.asSlice(0, Math.min(rest.byteSize(), chunkBytes)));
        });
  }

  public int length() {
    return length;
  }

  public long getSizeBytes() {
    return (long) length * Long.BYTES;
  }

  public long get(int index) {
    return chunks[index >>> CHUNK_BITS].getLong((index & CHUNK_MASK) * Long.BYTES);
  }

  public void set(int index, long value) {
    chunks[index >>> CHUNK_BITS].putLong((index & CHUNK_MASK) * Long.BYTES, value);
  }

  public void clear() {
    memory.fill((byte) 0);
  }

  public void free() {
    MemorySegment freed = memory;
    memory = MemorySegment.NULL;
    chunks = new ByteBuffer[0];
    NativeMemory.free(freed);
  }
}
