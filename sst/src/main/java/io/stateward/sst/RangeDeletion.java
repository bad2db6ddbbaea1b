package io.stateward.sst;

/// A range tombstone for the keys from `start` (inclusive) to `end` (exclusive) whose sequence
/// number is less than `sequence`.
@SuppressWarnings("ArrayRecordComponent")
public record RangeDeletion(byte[] start, byte[] end, long sequence) {}
