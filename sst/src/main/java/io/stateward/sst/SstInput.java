package io.stateward.sst;

/// The bytes of one file, and the exceptions by which its owner reports errors in them.
public interface SstInput {
  long size();

  /// Reads `length` bytes at `position` into `buffer` at `offset`, or throws.
  void read(long position, byte[] buffer, int offset, int length);

  /// Throws if a block of `size` bytes at `position` is too large to be held in memory. The limit
  /// must not exceed the maximum length of an array.
  void checkItemSize(long position, long size);

  RuntimeException newCorruptDataException(long position, String problem);

  /// Creates the exception for a valid file that cannot be read.
  ///
  /// @param feature a noun phrase, such as "dictionary compression"
  RuntimeException newUnsupportedFeatureException(String feature);
}
