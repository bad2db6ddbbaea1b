package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.io.SnapshotWriteException;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.ReadAccess;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;

/// Writes one file of a copy, and verifies its size and checksum.
record VerifiedFileCopier(Storage storage, ReadAccess access) {
  private static final int MAX_BUFFER_BYTES = 1 << 20;

  /// Copies `range` to `target`. The modification time is set last, and marks the file as verified.
  void copyRange(MetadataRelocator.FileRange range, Location target, LongConsumer progress) {
    byte[] buffer = allocateBuffer(range.size());
    var checksum = new CRC32C();
    try (RandomAccessInput source = storage.open(range.source().location());
        OutputStream out = storage.create(target, access)) {
      for (long position = 0; position < range.size(); ) {
        int count = (int) Math.min(buffer.length, range.size() - position);
        source.read(range.start() + position, buffer, 0, count);
        checksum.update(buffer, 0, count);
        out.write(buffer, 0, count);
        progress.accept(count);
        position += count;
      }
    } catch (IOException e) {
      throw Storage.newWriteException(target.toString(), e);
    }
    verifyFile(target, range.size(), checksum, buffer);
    storage.setModificationTime(target, range.source().modified());
  }

  void writeFile(byte[] bytes, Location target) {
    try (OutputStream out = storage.create(target, access)) {
      out.write(bytes);
    } catch (IOException e) {
      throw Storage.newWriteException(target.toString(), e);
    }
    var checksum = new CRC32C();
    checksum.update(bytes);
    verifyFile(target, bytes.length, checksum, allocateBuffer(bytes.length));
  }

  private void verifyFile(Location file, long size, CRC32C expected, byte[] buffer) {
    // In an encryption zone the stored checksum covers the ciphertext, so a mismatch requires a
    // read.
    if (storage.findCrc32c(file, size).equals(OptionalInt.of((int) expected.getValue()))) {
      return;
    }
    var actual = new CRC32C();
    try (RandomAccessInput source = storage.open(file)) {
      for (long position = 0; position < source.size(); ) {
        int count = (int) Math.min(buffer.length, source.size() - position);
        source.read(position, buffer, 0, count);
        actual.update(buffer, 0, count);
        position += count;
      }
      if (source.size() != size || actual.getValue() != expected.getValue()) {
        throw new SnapshotWriteException(
            String.format(
                Locale.ROOT,
                "%s failed verification: expected %d bytes with CRC-32C %08x, read %d bytes with %08x."
                    + "\nThe copy is incomplete.",
                file,
                size,
                expected.getValue(),
                source.size(),
                actual.getValue()));
      }
    }
  }

  private static byte[] allocateBuffer(long size) {
    return new byte[Math.clamp(size, 1, MAX_BUFFER_BYTES)];
  }
}
