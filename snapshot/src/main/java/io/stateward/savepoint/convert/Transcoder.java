package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.GrowableByteArray;

/// A faster form of a [Mapper] between slices, which appends to the output and creates no
/// intermediate objects. It handles the common values, and leaves the others to its mapper.
interface Transcoder {
  Transcoder COPY =
      (bytes, from, length, out) -> {
        out.add(bytes, from, length);
        return true;
      };

  /// Appends the bytes that the mapper returns for the `length` bytes at `bytes[from]`.
  ///
  /// @return false if the mapper must convert this value. `out` may then have gained bytes
  boolean transcode(byte[] bytes, int from, int length, GrowableByteArray out);
}
