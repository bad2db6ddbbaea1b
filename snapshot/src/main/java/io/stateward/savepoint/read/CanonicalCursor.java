package io.stateward.savepoint.read;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.CanonicalFraming;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.metadata.OffsetIndex;

/// Reads the layout of canonical savepoints and of RocksDB's full checkpoints. See
/// [CanonicalFraming].
final class CanonicalCursor extends RecordCursor {
  private final StatePartition.Keyed partition;
  private final OffsetIndex offsetIndex;
  private final RangeReader rangeReader;
  private final boolean[] selectedStates = getSelectedStateMask();
  private final int prefixLength;
  private final GrowableByteArray keyCopy = new GrowableByteArray();
  private ByteReader in = value;
  private boolean indexFollows;
  private boolean stateSelected;
  private long recordEnd;

  CanonicalCursor(Request request, StatePartition.Keyed partition) {
    super(request, request.split().keyGroups().size());
    this.partition = partition;
    this.offsetIndex = OffsetIndex.of(partition.handle());
    this.rangeReader =
        new RangeReader(request.split().operator().files(), partition.handle().stream());
    this.prefixLength = KeyLayout.getPrefixLength(request.split().operator().maxParallelism());
  }

  @Override
  boolean enterUnit(int unit) {
    long start = partition.handle().offsets().getOffset(enterKeyGroup(unit));
    if (start == 0) {
      return false;
    }
    rangeReader.openRange(start, offsetIndex.getLengthAt(start));
    in = rangeReader.openContents(partition.header().compressed());
    indexFollows = true;
    recordEnd = 0;
    return true;
  }

  @Override
  boolean advanceRecord() {
    ByteReader in = this.in;
    while (true) {
      if (recordEnd > in.offset()) {
        in.skip(recordEnd - in.offset());
      }
      if (indexFollows && !readStateIndex()) {
        return false;
      }
      long start = in.mark();
      int keyLength = in.readCount(1);
      checkPrefix(in.consumeBytes(keyLength), keyLength);
      int valueLength = in.readCount(1);
      long keyStart = start + 4 + prefixLength;
      if (stateSelected && valueLength <= ByteReader.MAX_BUFFERED_RANGE_SIZE) {
        int arrayIndex = in.consumeBytes(valueLength);
        key.reset(in.file(), keyStart, in.array(), in.indexOf(keyStart), keyLength - prefixLength);
        value.reset(in.file(), in.offset() - valueLength, in.array(), arrayIndex, valueLength);
        in.releaseMark(start);
        return true;
      }
      recordEnd = in.offset() + valueLength;
      in.releaseMark(start);
      if (stateSelected) {
        keyCopy.set(in.array(), in.indexOf(keyStart), keyLength - prefixLength);
        resetReader(key, in, keyStart, keyCopy);
        in.readRange(value, valueLength);
        return true;
      }
    }
  }

  private boolean readStateIndex() {
    int index = in.readUnsignedShort();
    if (index == CanonicalFraming.END_OF_KEY_GROUP) {
      requireEndOfInput(in);
      return false;
    }
    if (index >= selectedStates.length) {
      throw in.newCorruptionException(
          "state index "
              + index
              + " out of range: the header has "
              + selectedStates.length
              + " states");
    }
    state = partition.states().get(index);
    stateSelected = selectedStates[index];
    return true;
  }

  private void checkPrefix(int arrayIndex, int keyLength) {
    if (keyLength < prefixLength) {
      throw in.newCorruptionException(
          "key length " + keyLength + " is less than key-group prefix length " + prefixLength);
    }
    byte[] bytes = in.array();
    int storedKeyGroup = CanonicalFraming.getKeyGroup(bytes, arrayIndex, prefixLength);
    if (storedKeyGroup != keyGroup) {
      throw in.newCorruptionException(
          "key-group prefix mismatch: expected " + keyGroup + ", found " + storedKeyGroup);
    }
    indexFollows = CanonicalFraming.isFollowedByIndex(bytes, arrayIndex);
  }

  @Override
  public void close() {
    rangeReader.close();
  }
}
