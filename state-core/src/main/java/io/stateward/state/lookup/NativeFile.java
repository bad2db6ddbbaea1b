package io.stateward.state.lookup;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.sst.SstInput;
import io.stateward.state.StateException;
import io.stateward.state.memory.NativeMemory;
import io.stateward.state.rocks.SstFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;

/// An open SST file, read with `pread`. A `FileChannel` would be closed by an interrupt.
final class NativeFile implements SstInput, AutoCloseable {
  private static final MethodHandle OPEN =
      NativeMemory.createLibcDowncall(
          "open",
          FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT),
          Linker.Option.firstVariadicArg(2));
  private static final MethodHandle PREAD =
      NativeMemory.createLibcDowncall(
          "pread", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));
  private static final MethodHandle CLOSE =
      NativeMemory.createLibcDowncall("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));

  private static final int O_RDONLY = 0;
  private static final int MAX_BLOCK_BYTES = 1 << 30;

  private static final ThreadLocal<ReadBuffer> BUFFER =
      ThreadLocal.withInitial(() -> {
        MemorySegment memory = Arena.ofAuto().allocate(32 << 10);
        return new ReadBuffer(NativeMemory.toBuffer(memory), memory.address());
      });

  private record ReadBuffer(ByteBuffer bytes, long address) {}

  private final SstFile file;
  private int descriptor;

  NativeFile(SstFile file) {
    this.file = file;
    try (Arena arena = Arena.ofConfined()) {
      descriptor = (int) OPEN.invokeExact(arena.allocateFrom(file.path().toString()), O_RDONLY);
    } catch (Throwable e) {
      throw new StateException("Could not call open", e);
    }
    if (descriptor < 0) {
      throw new StateException("Could not open " + file.path());
    }
  }

  @Override
  public long size() {
    return file.bytes();
  }

  @Override
  public void read(long position, byte[] target, int offset, int length) {
    ReadBuffer buffer = BUFFER.get();
    for (int done = 0; done < length; ) {
      long requested = Math.min(length - done, buffer.bytes().capacity());
      long count;
      try {
        count = (long) PREAD.invokeExact(descriptor, buffer.address(), requested, position + done);
      } catch (Throwable e) {
        throw new StateException("Could not call pread", e);
      }
      if (count <= 0) {
        throw newCorruptDataException(position + done, "pread returned " + count);
      }
      buffer.bytes().get(0, target, offset + done, (int) count);
      done += (int) count;
    }
  }

  @Override
  public void checkItemSize(long position, long size) {
    if (size > MAX_BLOCK_BYTES) {
      throw newUnsupportedFeatureException("a block of " + size + " bytes");
    }
  }

  @Override
  public RuntimeException newCorruptDataException(long position, String problem) {
    return new StateException(
        "Could not read %s at offset %d: %s".formatted(file.path(), position, problem));
  }

  @Override
  public RuntimeException newUnsupportedFeatureException(String feature) {
    return new StateException(file.path() + " has " + feature);
  }

  @Override
  public void close() {
    int closed = descriptor;
    descriptor = -1;
    try {
      int _ = (int) CLOSE.invokeExact(closed);
    } catch (Throwable e) {
      throw new StateException("Could not call close", e);
    }
  }
}
