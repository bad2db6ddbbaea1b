package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.rocksdb.RocksDBException;

/// The `errptr` to which a function of the [RocksCApi] writes an error message.
final class NativeStatus {
  private static final MethodHandle FREE =
      RocksCApi.createDowncall("rocksdb_free", FunctionDescriptor.ofVoid(JAVA_LONG));

  private final ByteBuffer message =
      Arena.ofAuto().allocate(JAVA_LONG).asByteBuffer().order(ByteOrder.nativeOrder());
  private final long address = MemorySegment.ofBuffer(message).address();

  long getAddress() {
    return address;
  }

  /// Throws the error of the last call, if there is one, and resets the status.
  void throwIfError() throws RocksDBException {
    long text = message.getLong(0);
    if (text != 0) {
      message.putLong(0, 0);
      RocksDBException failure = new RocksDBException(RocksCApi.MEMORY.getString(text));
      try {
        FREE.invokeExact(text);
      } catch (Throwable e) {
        throw RocksCApi.toUncheckedException(e);
      }
      throw failure;
    }
  }
}
