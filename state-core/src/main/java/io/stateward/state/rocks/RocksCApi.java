package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.state.StateException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import org.rocksdb.RocksObject;

/// RocksDB's C API, which rocksdbjni's native library exports. Pointers are passed as 64-bit
/// integers, which avoids allocating segments for them.
final class RocksCApi {
  /// A segment that spans the entire address space.
  static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  /// For calls that only read a field.
  static final Linker.Option CRITICAL_CALL = Linker.Option.critical(false);

  private RocksCApi() {}

  /// Throws if the C API is not visible, so that this fails at startup and not at the first
  /// savepoint.
  static void checkVisible() {
    var _ = findSymbol("rocksdb_iter_next");
  }

  static MethodHandle createDowncall(
      String name, FunctionDescriptor signature, Linker.Option... options) {
    return Linker.nativeLinker().downcallHandle(findSymbol(name), signature, options);
  }

  /// Binds a function that returns the address of a byte array of its first argument, and writes
  /// the array's length to its second argument.
  static MethodHandle createGetterDowncall(String name) {
    return createDowncall(
        name, FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG), CRITICAL_CALL);
  }

  /// Returns the C API's struct for a database, column family, iterator or file writer, which
  /// starts with a pointer to the C++ object. It must stay reachable while its address is in use.
  static MemorySegment wrapHandle(RocksObject object) {
    return Arena.ofAuto().allocateFrom(JAVA_LONG, object.getNativeHandle());
  }

  /// Converts an exception from a downcall handle, which never throws a checked one, to an
  /// unchecked exception.
  static RuntimeException toUncheckedException(Throwable thrown) {
    return switch (thrown) {
      case RuntimeException e -> e;
      case Error e -> throw e;
      default -> throw new LinkageError("Unexpected checked exception from a downcall", thrown);
    };
  }

  private static MemorySegment findSymbol(String name) {
    return SymbolLookup.loaderLookup()
        .find(name)
        .orElseThrow(() ->
            new StateException(
                "RocksDB's C API is not visible. Stateward and RocksDB must be in one class"
                    + " loader: on Flink, put stateward-backend.jar in lib/"));
  }
}
