package io.stateward.savepoint.read;

import io.stateward.savepoint.SnapshotFiles;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.SnappyFrameInputStream;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.RandomAccessInput;
import org.jspecify.annotations.Nullable;

/// Reads and optionally decompresses byte ranges of one stream, reusing its buffers.
final class RangeReader implements AutoCloseable {
  private final SnapshotFiles files;
  private final StreamHandle handle;
  private final ByteReader stored = ByteReader.of("", new byte[0]);
  private final ByteReader decompressed = ByteReader.of("", new byte[0]);
  private @Nullable RandomAccessInput source;
  private @Nullable SnappyFrameInputStream frames;

  RangeReader(SnapshotFiles files, StreamHandle handle) {
    this.files = files;
    this.handle = handle;
  }

  ByteReader openRange(long start, long length) {
    if (source == null) {
      source = files.open(handle);
    }
    return stored.reset(
        source.name(), source.toFileOffset(start), source.openStream(start, length), length);
  }

  /// Returns a reader of the remainder of the current range. If `compressed`, its offsets count
  /// decompressed bytes.
  ByteReader openContents(boolean compressed) {
    if (!compressed) {
      return stored;
    }
    if (frames == null) {
      frames = new SnappyFrameInputStream(stored);
    }
    String name = stored.file() + " (decompressed from offset " + stored.offset() + ")";
    return decompressed.reset(name, 0, frames.discardFrame(), ByteReader.UNKNOWN_LENGTH);
  }

  @Override
  public void close() {
    if (source != null) {
      source.close();
    }
  }
}
