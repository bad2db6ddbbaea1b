package io.stateward.savepoint.metadata;

import java.io.Serializable;

/// The location of a contiguous range of stored bytes.
public sealed interface StreamHandle extends Serializable {
  long size();

  /// Bytes stored inline in `_metadata`.
  ///
  /// @param offset the offset of `bytes` in the file that they were read from
  @SuppressWarnings("ArrayRecordComponent")
  record Inline(String name, byte[] bytes, long offset) implements StreamHandle {
    @Override
    public long size() {
      return bytes.length;
    }
  }

  /// A file referenced by absolute URI. Checkpoints use these, and so are not relocatable.
  record Absolute(String path, long size) implements StreamHandle {}

  /// A file referenced by a path relative to the directory of `_metadata`.
  record Relative(String path, long size) implements StreamHandle {}

  /// A byte range of a merged file.
  record Segment(String path, long start, long size, int scope, String logicalId)
      implements StreamHandle {}

  /// The empty segment that file merging writes for an operator without state.
  record Empty() implements StreamHandle {
    @Override
    public long size() {
      return 0;
    }
  }

  /// A stream handle with key-group offsets. Occurs in old changelog checkpoints.
  record Indexed(KeyGroupOffsets offsets, StreamHandle stream) implements StreamHandle {
    @Override
    public long size() {
      return stream.size();
    }
  }
}
