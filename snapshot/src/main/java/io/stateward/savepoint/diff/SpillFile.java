package io.stateward.savepoint.diff;

import io.stateward.savepoint.io.ByteReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/// The rows of one snapshot in one partition. They are buffered, and spilled to a file when they
/// exceed `bufferBytes`. The file is open only during I/O, so thousands can exist at once.
final class SpillFile {
  /// A row as two sequences of JSON fields.
  record Entry(long digest, ByteBuffer identity, ByteBuffer content) {}

  private final Path file;
  private final int bufferBytes;
  private ByteArrayOutputStream buffer = new ByteArrayOutputStream(0);
  private long spilledBytes;

  SpillFile(Path file, int bufferBytes) {
    this.file = file;
    this.bufferBytes = bufferBytes;
  }

  /// Adds a row whose JSON has its identity in the first `identityLength` bytes.
  synchronized void add(long digest, byte[] json, int identityLength) {
    buffer.writeBytes(
        ByteBuffer.allocate(16)
            .putLong(digest)
            .putInt(identityLength)
            .putInt(json.length - identityLength)
            .array());
    buffer.writeBytes(json);
    if (buffer.size() >= bufferBytes) {
      flush();
    }
  }

  /// Passes each row to `entries`, then releases the buffer and deletes the file.
  synchronized void drain(Consumer<Entry> entries) {
    if (spilledBytes == 0) {
      readEntries(ByteReader.of(file.toString(), buffer.toByteArray()), entries);
    } else {
      flush();
      try (InputStream in = Files.newInputStream(file, StandardOpenOption.DELETE_ON_CLOSE)) {
        readEntries(ByteReader.of(file.toString(), 0, in, spilledBytes), entries);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    buffer = new ByteArrayOutputStream(0);
  }

  private static void readEntries(ByteReader in, Consumer<Entry> entries) {
    while (in.hasRemaining()) {
      long digest = in.readLong();
      int identity = in.readInt();
      int content = in.readInt();
      entries.accept(
          new Entry(
              digest,
              ByteBuffer.wrap(in.readBytes(identity)),
              ByteBuffer.wrap(in.readBytes(content))));
    }
  }

  private void flush() {
    try (OutputStream out =
        Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      buffer.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(
          new IOException("Cannot write the temporary file " + file + ": " + e.getMessage(), e));
    }
    spilledBytes += buffer.size();
    buffer = new ByteArrayOutputStream(0);
  }
}
