package io.stateward.savepoint.metadata;

import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One subtask's keyed state.
public sealed interface KeyedHandle extends Serializable {
  KeyGroupRange range();

  List<StreamHandle> streams();

  KeyedHandle mapStreams(UnaryOperator<StreamHandle> mapper);

  /// One stream of consecutive key groups, in the canonical, heap or raw format.
  ///
  /// @param savepoint whether it is marked as canonical, which any backend restores (Flink 1.13+)
  /// @param id null in a canonical savepoint, and before Flink 1.15
  record KeyGroups(
      KeyGroupOffsets offsets, StreamHandle stream, boolean savepoint, @Nullable String id)
      implements KeyedHandle {
    @Override
    public KeyGroupRange range() {
      return offsets.range();
    }

    @Override
    public List<StreamHandle> streams() {
      return List.of(stream);
    }

    @Override
    public KeyGroups mapStreams(UnaryOperator<StreamHandle> mapper) {
      return new KeyGroups(offsets, mapper.apply(stream), savepoint, id);
    }
  }

  /// A database file, with its name in the RocksDB directory.
  record DatabaseFile(String name, StreamHandle stream) implements Serializable {}

  /// The files of a RocksDB or ForSt database: an incremental checkpoint or a native savepoint.
  ///
  /// @param header the stream that contains the state header
  /// @param id null, with `checkpointedSize` unset, before Flink 1.15
  record Incremental(
      long checkpointId,
      String backendId,
      KeyGroupRange range,
      long checkpointedSize,
      StreamHandle header,
      List<DatabaseFile> shared,
      List<DatabaseFile> exclusive,
      @Nullable String id)
      implements KeyedHandle {
    public List<DatabaseFile> files() {
      return Stream.concat(shared.stream(), exclusive.stream()).toList();
    }

    @Override
    public List<StreamHandle> streams() {
      return Stream.concat(Stream.of(header), files().stream().map(DatabaseFile::stream)).toList();
    }

    @Override
    public Incremental mapStreams(UnaryOperator<StreamHandle> mapper) {
      UnaryOperator<DatabaseFile> file = f -> new DatabaseFile(f.name(), mapper.apply(f.stream()));
      return new Incremental(
          checkpointId,
          backendId,
          range,
          checkpointedSize,
          mapper.apply(header),
          shared.stream().map(file).toList(),
          exclusive.stream().map(file).toList(),
          id);
    }
  }

  /// The offset of one change set in a changelog stream, in decompressed bytes.
  record ChangeSet(StreamHandle stream, long offset) implements Serializable {}

  /// The changelog backend's state: the delegate backend's materialized snapshot, and later
  /// changes.
  ///
  /// @param metadataChanges the changes inlined in `_metadata` that register a state
  /// @param rawSegments the serialized handle's bytes before, between and after its stream handles
  record Changelog(
      KeyGroupRange range,
      List<KeyedHandle> materialized,
      List<ChangeSet> changeSets,
      List<byte[]> metadataChanges,
      List<byte[]> rawSegments)
      implements KeyedHandle {
    @Override
    public List<StreamHandle> streams() {
      return Stream.concat(
              materialized.stream().flatMap(handle -> handle.streams().stream()),
              changeSets.stream().map(ChangeSet::stream))
          .toList();
    }

    @Override
    public Changelog mapStreams(UnaryOperator<StreamHandle> mapper) {
      return new Changelog(
          range,
          materialized.stream().map(handle -> handle.mapStreams(mapper)).toList(),
          changeSets.stream()
              .map(set -> new ChangeSet(mapper.apply(set.stream()), set.offset()))
              .toList(),
          metadataChanges,
          rawSegments);
    }
  }
}
