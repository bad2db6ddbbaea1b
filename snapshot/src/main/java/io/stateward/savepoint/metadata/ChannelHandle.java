package io.stateward.savepoint.metadata;

import java.io.Serializable;
import java.util.function.UnaryOperator;

/// Records that were in flight during an unaligned checkpoint. They are counted, not read.
///
/// @param size the number of bytes of `stream` that belong to this handle; channels share streams
/// @param prefixBytes the serialized handle's bytes before the stream handle
/// @param suffixBytes the serialized handle's bytes after the stream handle
@SuppressWarnings("ArrayRecordComponent")
public record ChannelHandle(long size, StreamHandle stream, byte[] prefixBytes, byte[] suffixBytes)
    implements Serializable {
  public ChannelHandle mapStream(UnaryOperator<StreamHandle> mapper) {
    return new ChannelHandle(size, mapper.apply(stream), prefixBytes, suffixBytes);
  }
}
