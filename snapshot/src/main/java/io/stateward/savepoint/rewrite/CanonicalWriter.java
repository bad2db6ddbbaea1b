package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.format.CanonicalFraming;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.metadata.KeyGroupOffsets;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/// Writes one subtask's keyed records in the canonical layout. They must be sorted by key group.
///
/// A flag in a record's key indicates whether a state index follows the record, so each record is
/// buffered until the next one is known. A value above `MAX_BUFFERED_VALUE_BYTES` is not buffered:
/// an index always follows it, which Flink accepts even if the state is unchanged.
final class CanonicalWriter implements KeyedWriter {
  private static final int MAX_BUFFERED_VALUE_BYTES = 64 * 1024;

  /// Records are written in batches of about this size, since a write for each one is slow.
  private static final int BATCH_BYTES = 16 * 1024;

  private final StateOutputStream file;
  private final boolean compressed;
  private final int prefixLength;
  private final KeyGroupOffsets offsets;
  private final GrowableByteArray pendingRecords = new GrowableByteArray();
  private OutputStream out;
  private int keyGroup = -1;
  private int currentStateIndex = -1;
  private int lastRecordIndex;

  CanonicalWriter(
      StateOutputStream file, StateHeader header, KeyGroupOffsets offsets, int maxParallelism)
      throws IOException {
    this.file = file;
    this.out = file;
    this.compressed = header.compressed();
    this.prefixLength = KeyLayout.getPrefixLength(maxParallelism);
    this.offsets = offsets;
    header.write(new DataOutputStream(file));
  }

  @Override
  public void add(int group, int stateIndex, ByteReader key, ByteReader value) throws IOException {
    if (group != keyGroup) {
      finish();
      startKeyGroup(group);
    }
    if (stateIndex != currentStateIndex) {
      writeStateIndex(stateIndex);
    } else if (pendingRecords.length() >= BATCH_BYTES) {
      flushPendingRecords();
    }
    lastRecordIndex = pendingRecords.length();
    int keyLength = (int) key.remaining();
    pendingRecords.addInt(prefixLength + keyLength);
    KeyLayout.appendPrefix(pendingRecords, group, prefixLength);
    pendingRecords.add(key, keyLength);
    int valueLength = (int) value.remaining();
    pendingRecords.addInt(valueLength);
    if (valueLength <= MAX_BUFFERED_VALUE_BYTES) {
      pendingRecords.add(value, valueLength);
    } else {
      setIndexFlag();
      flushPendingRecords();
      StateOutputStream.copyRemaining(value, out);
      currentStateIndex = -1;
    }
  }

  @Override
  public void finish() throws IOException {
    if (keyGroup >= 0) {
      writeStateIndex(CanonicalFraming.END_OF_KEY_GROUP);
      out.close();
    }
  }

  private void startKeyGroup(int group) throws IOException {
    keyGroup = group;
    offsets.offsets()[group - offsets.firstKeyGroup()] = file.getPosition();
    out = file.openSection(compressed);
  }

  private void writeStateIndex(int nextStateIndex) throws IOException {
    if (pendingRecords.length() > 0) {
      setIndexFlag();
      flushPendingRecords();
    }
    out.write(nextStateIndex >> 8);
    out.write(nextStateIndex);
    currentStateIndex = nextStateIndex;
  }

  private void setIndexFlag() {
    CanonicalFraming.setFollowedByIndex(pendingRecords.array(), lastRecordIndex + Integer.BYTES);
  }

  private void flushPendingRecords() throws IOException {
    out.write(pendingRecords.array(), 0, pendingRecords.length());
    pendingRecords.truncate(0);
  }
}
