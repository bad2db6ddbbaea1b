package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.state.StateException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import org.rocksdb.EnvOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileWriter;

/// Builds an SST file. Rows must be added in ascending key order, and [#ingest] adds them to the
/// table atomically. This is several times cheaper than writing them through a memtable.
///
/// Keys and values are in native memory, from where the [RocksCApi] reads them without a copy.
public final class SstFileBuilder implements AutoCloseable {
  private static final FunctionDescriptor ROW =
      FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final MethodHandle PUT =
      RocksCApi.createDowncall("rocksdb_sstfilewriter_put", ROW);
  private static final MethodHandle MERGE =
      RocksCApi.createDowncall("rocksdb_sstfilewriter_merge", ROW);
  private static final MethodHandle DELETE =
      RocksCApi.createDowncall(
          "rocksdb_sstfilewriter_delete",
          FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private final RocksTable table;
  private final Path path;
  private final Options options;
  private final boolean preloads;
  private final EnvOptions environment = new EnvOptions();
  private final SstFileWriter writer;
  private final MemorySegment wrapper;

  /// The address of [#wrapper].
  private final long self;

  private final NativeStatus status = new NativeStatus();
  private long rowCount;
  private long rowBytes;

  /// Takes ownership of `options`.
  SstFileBuilder(RocksTable table, Path path, Options options, boolean preloads) {
    this.preloads = preloads;
    this.table = table;
    this.path = path;
    this.options = options;
    writer = new SstFileWriter(environment, options);
    wrapper = RocksCApi.wrapHandle(writer);
    self = wrapper.address();
    try {
      writer.open(path.toString());
    } catch (RocksDBException e) {
      close();
      throw newStateException(e);
    }
  }

  public void put(long keyAddress, long keyLength, long valueAddress, long valueLength) {
    rowCount++;
    rowBytes += keyLength + valueLength;
    try {
      PUT.invokeExact(self, keyAddress, keyLength, valueAddress, valueLength, status.getAddress());
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    }
    checkStatus();
  }

  public void append(long keyAddress, long keyLength, long partAddress, long partLength) {
    try {
      MERGE.invokeExact(self, keyAddress, keyLength, partAddress, partLength, status.getAddress());
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    }
    checkStatus();
  }

  public void delete(long keyAddress, long keyLength) {
    try {
      DELETE.invokeExact(self, keyAddress, keyLength, status.getAddress());
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    }
    checkStatus();
  }

  private void checkStatus() {
    try {
      status.throwIfError();
    } catch (RocksDBException e) {
      throw newStateException(e);
    }
  }

  /// Completes the file, which must have a row.
  public void finish() {
    try {
      writer.finish();
      if (preloads) {
        // RocksDB's file writer has just removed the file from the operating system's page cache.
        try (InputStream in = new FileInputStream(path.toFile())) {
          in.transferTo(OutputStream.nullOutputStream());
        }
      }
    } catch (RocksDBException | IOException e) {
      throw newStateException(e);
    }
  }

  /// Ingests the finished file. Its rows override the table's existing rows.
  public void ingest() {
    table.ingestFile(path, rowCount, rowBytes);
  }

  private StateException newStateException(Exception cause) {
    return new StateException("Could not write " + path, cause);
  }

  @Override
  public void close() {
    try {
      writer.close();
    } finally {
      Reference.reachabilityFence(wrapper);
    }
    environment.close();
    options.close();
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      throw newStateException(e);
    }
  }
}
