package io.stateward.savepoint.rocksdb;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.ValueTooLargeException;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.SstInput;

/// A file of a snapshot, whose errors are reported as snapshot exceptions.
record SnapshotSstInput(RandomAccessInput source) implements SstInput {
  @Override
  public long size() {
    return source.size();
  }

  @Override
  public void read(long position, byte[] buffer, int offset, int length) {
    source.read(position, buffer, offset, length);
  }

  @Override
  public void checkItemSize(long position, long size) {
    if (size > ByteReader.MAX_ITEM_SIZE) {
      throw new ValueTooLargeException(source.name(), position, size);
    }
  }

  @Override
  public RuntimeException newCorruptDataException(long position, String problem) {
    return source.newCorruptDataException(position, problem);
  }

  @Override
  public RuntimeException newUnsupportedFeatureException(String feature) {
    return RocksDatabaseReader.newUnsupportedFeatureException(source, feature);
  }
}
