package io.stateward.savepoint.metadata;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Reads the handles inside `_metadata`.
final class HandleReader {
  private final ByteReader in;

  HandleReader(ByteReader in) {
    this.in = in;
  }

  /// Reads an `int` count, then calls `itemReader` that many times.
  <T> List<T> readList(Supplier<T> itemReader) {
    List<T> items = new ArrayList<>();
    for (int remainingCount = in.readCount(1); remainingCount > 0; remainingCount--) {
      items.add(itemReader.get());
    }
    return List.copyOf(items);
  }

  @Nullable StreamHandle readOptionalStreamHandle() {
    int tag = in.readUnsignedByte();
    return switch (tag) {
      case HandleType.NONE -> null;
      case HandleType.KEY_GROUPS ->
          new StreamHandle.Indexed(
              readKeyGroupOffsets(), readPlainStreamHandle(in.readUnsignedByte()));
      default -> readPlainStreamHandle(tag);
    };
  }

  private StreamHandle readStreamHandle() {
    StreamHandle stream = readOptionalStreamHandle();
    if (stream == null) {
      throw in.newCorruptionException("state handle has a null stream handle");
    }
    return stream;
  }

  private StreamHandle readPlainStreamHandle(int tag) {
    return switch (tag) {
      case HandleType.INLINE -> {
        String name = in.readUtf();
        int length = in.readCount(1);
        long offset = in.offset();
        yield new StreamHandle.Inline(name, in.readBytes(length), offset);
      }
      case HandleType.FILE -> {
        long size = readSize();
        yield new StreamHandle.Absolute(in.readUtf(), size);
      }
      case HandleType.RELATIVE_FILE -> new StreamHandle.Relative(in.readUtf(), readSize());
      case HandleType.SEGMENT -> {
        long start = readSize();
        long size = readSize();
        int scope = in.readInt();
        yield new StreamHandle.Segment(in.readUtf(), start, size, scope, in.readUtf());
      }
      case HandleType.EMPTY_SEGMENT -> new StreamHandle.Empty();
      default -> throw newUnknownTypeException("stream", tag);
    };
  }

  @Nullable OperatorStateHandle readOperatorStateHandle() {
    int tag = in.readUnsignedByte();
    if (tag == HandleType.NONE) {
      return null;
    }
    if (tag != HandleType.OPERATOR_STATE && tag != HandleType.MERGED_OPERATOR_STATE) {
      throw newUnknownTypeException("operator state", tag);
    }
    List<OperatorStateHandle.Entry> states =
        readList(() ->
            new OperatorStateHandle.Entry(in.readUtf(), readMode(), readLongs(in.readCount(8))));
    OperatorStateHandle.Merging merging =
        tag == HandleType.OPERATOR_STATE
            ? null
            : new OperatorStateHandle.Merging(in.readUtf(), in.readUtf(), in.readBoolean());
    return new OperatorStateHandle(states, readStreamHandle(), merging);
  }

  private OperatorStateHandle.Mode readMode() {
    int mode = in.readUnsignedByte();
    OperatorStateHandle.Mode[] modes = OperatorStateHandle.Mode.values();
    if (mode >= modes.length) {
      throw in.newCorruptionException("unknown operator state distribution mode " + mode);
    }
    return modes[mode];
  }

  @Nullable KeyedHandle readKeyedHandle() {
    int tag = in.readUnsignedByte();
    if (tag == HandleType.CHANGELOG || tag == HandleType.CHANGELOG_V2) {
      return readChangelogHandle(tag);
    }
    return tag == HandleType.NONE ? null : readKeyedHandle(tag, this::readStreamHandle);
  }

  private KeyedHandle readKeyedHandle(int tag, Supplier<StreamHandle> stream) {
    return switch (tag) {
      case HandleType.KEY_GROUPS, HandleType.KEY_GROUPS_V2, HandleType.SAVEPOINT_KEY_GROUPS ->
          new KeyedHandle.KeyGroups(
              readKeyGroupOffsets(),
              stream.get(),
              tag == HandleType.SAVEPOINT_KEY_GROUPS,
              tag == HandleType.KEY_GROUPS_V2 ? in.readUtf() : null);
      case HandleType.DATABASE, HandleType.DATABASE_V2 ->
          new KeyedHandle.Incremental(
              in.readLong(),
              in.readUtf(),
              readKeyGroupRange(),
              tag == HandleType.DATABASE_V2 ? in.readLong() : -1,
              stream.get(),
              readList(() -> new KeyedHandle.DatabaseFile(in.readUtf(), stream.get())),
              readList(() -> new KeyedHandle.DatabaseFile(in.readUtf(), stream.get())),
              tag == HandleType.DATABASE_V2 ? in.readUtf() : null);
      default -> throw newUnknownTypeException("keyed state", tag);
    };
  }

  /// Reads stream handles, and records the bytes between them so that they can be rewritten
  /// verbatim.
  private final class RawBytesRecorder implements Supplier<StreamHandle> {

    private final List<byte[]> segments = new ArrayList<>();
    private long mark = in.mark();

    @Override
    public StreamHandle get() {
      endSegment();
      StreamHandle stream = readStreamHandle();
      mark = in.mark();
      return stream;
    }

    void endSegment() {
      segments.add(in.copyBytesSince(mark));
      in.releaseMark(mark);
    }
  }

  private KeyedHandle readChangelogHandle(int tag) {
    RawBytesRecorder recorder = new RawBytesRecorder();
    KeyGroupRange range = readKeyGroupRange();
    in.skip(8);
    List<KeyedHandle> materialized = new ArrayList<>();
    List<KeyedHandle.ChangeSet> changeSets = new ArrayList<>();
    List<byte[]> metadataChanges = new ArrayList<>();
    for (int remainingCount = in.readCount(1); remainingCount > 0; remainingCount--) {
      int base = in.readUnsignedByte();
      if (base != HandleType.NONE) {
        materialized.add(readKeyedHandle(base, recorder));
      }
    }
    for (int remainingCount = in.readCount(1); remainingCount > 0; remainingCount--) {
      readChanges(recorder, changeSets, metadataChanges);
    }
    in.skip(tag == HandleType.CHANGELOG_V2 ? 16 : 8);
    in.readUtf();
    recorder.endSegment();
    byte[] first = recorder.segments.getFirst();
    recorder.segments.set(
        0, ByteBuffer.allocate(1 + first.length).put((byte) tag).put(first).array());
    return new KeyedHandle.Changelog(
        range, materialized, changeSets, metadataChanges, List.copyOf(recorder.segments));
  }

  private void readChanges(
      RawBytesRecorder recorder,
      List<KeyedHandle.ChangeSet> changeSets,
      List<byte[]> metadataChanges) {
    int tag = in.readUnsignedByte();
    readKeyGroupRange();
    switch (tag) {
      case HandleType.CHANGES_IN_MEMORY -> {
        in.skip(16);
        for (int remainingCount = in.readCount(8); remainingCount > 0; remainingCount--) {
          boolean registersState = in.readInt() == -1;
          byte[] change = in.readBytes(in.readCount(1));
          if (registersState) {
            metadataChanges.add(change);
          }
        }
      }
      case HandleType.CHANGES_IN_FILES, HandleType.CHANGES_IN_FILES_V2 -> {
        for (int remainingCount = in.readCount(9); remainingCount > 0; remainingCount--) {
          long offset = in.readLong();
          changeSets.add(new KeyedHandle.ChangeSet(recorder.get(), offset));
        }
        in.skip(16);
      }
      default -> throw newUnknownTypeException("changelog", tag);
    }
    in.readUtf();
    if (tag == HandleType.CHANGES_IN_FILES_V2) {
      in.readUtf();
    }
  }

  /// Reads a channel state handle. `tagged` is true since metadata version 6, where a tag byte
  /// marks a single-channel (1, 2) or merged (3, 4) handle.
  ChannelHandle readChannelHandle(boolean tagged) {
    RawBytesRecorder recorder = new RawBytesRecorder();
    int tag = tagged ? in.readUnsignedByte() : 1;
    if (tag < 1 || tag > 4) {
      throw newUnknownTypeException("in-flight data", tag);
    }
    boolean merged = tag > 2;
    in.skip(4);
    if (!merged) {
      in.skip(8);
      in.skip(8L * in.readCount(8));
    }
    long size = readSize();
    StreamHandle stream = recorder.get();
    if (merged) {
      in.skip(in.readCount(1));
    }
    recorder.endSegment();
    return new ChannelHandle(
        size, stream, recorder.segments.getFirst(), recorder.segments.getLast());
  }

  private KeyGroupOffsets readKeyGroupOffsets() {
    KeyGroupRange range = readKeyGroupRange();
    return new KeyGroupOffsets(range.start(), readLongs(range.size()));
  }

  private KeyGroupRange readKeyGroupRange() {
    int first = in.readInt();
    int count = in.readInt();
    if (first < 0 || count < 0 || (long) first + count > KeyGroupRange.MAX_KEY_GROUP_COUNT) {
      throw in.newCorruptionException(
          "invalid key group range: start " + first + ", count " + count);
    }
    return new KeyGroupRange(first, first + count);
  }

  private long[] readLongs(int count) {
    int length = (int) Math.min(Integer.MAX_VALUE, 8L * count);
    int index = in.consumeBytes(length);
    long[] values = new long[count];
    ByteBuffer.wrap(in.array(), index, length).asLongBuffer().get(values);
    return values;
  }

  private long readSize() {
    long size = in.readLong();
    if (size < 0 || size > 1L << 50) {
      throw in.newCorruptionException("file size or offset out of range: " + size);
    }
    return size;
  }

  private DamagedSnapshotException newUnknownTypeException(String handleKind, int tag) {
    return in.newCorruptionException("unknown " + handleKind + " handle type " + tag);
  }
}
