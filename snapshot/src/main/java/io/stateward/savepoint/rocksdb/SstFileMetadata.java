package io.stateward.savepoint.rocksdb;

import io.stateward.sst.RangeDeletion;
import java.util.Arrays;

/// The manifest's metadata of a live SST file.
///
/// @param smallest the smallest user key
/// @param end the exclusive upper bound of the user keys
@SuppressWarnings("ArrayRecordComponent")
record SstFileMetadata(
    long number,
    int level,
    long size,
    byte[] smallest,
    byte[] end,
    long firstSequence,
    long lastSequence) {
  /// Returns the effective sequence number of an entry. An ingested file stores 0, and the manifest
  /// has its global sequence number.
  long getSequenceNumber(long storedSequence) {
    return firstSequence == lastSequence ? lastSequence : storedSequence;
  }

  /// Returns a deletion that this file stores, truncated to the file's key range.
  RangeDeletion resolveDeletion(RangeDeletion stored) {
    return new RangeDeletion(
        Arrays.compareUnsigned(stored.start(), smallest) < 0 ? smallest : stored.start(),
        Arrays.compareUnsigned(stored.end(), end) > 0 ? end : stored.end(),
        getSequenceNumber(stored.sequence()));
  }

  String getFileName() {
    String digits = Long.toString(number);
    return "0".repeat(Math.max(0, 6 - digits.length())) + digits + ".sst";
  }
}
