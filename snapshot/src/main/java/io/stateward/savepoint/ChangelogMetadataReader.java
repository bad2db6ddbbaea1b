package io.stateward.savepoint;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.SnappyFrameInputStream;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.type.StoredType;
import java.util.ArrayList;
import java.util.List;

/// Reads the states of a changelog handle. States registered since the last materialization are
/// declared only in the changelog, by the metadata changes at the start of a change set.
final class ChangelogMetadataReader {
  private static final int METADATA_GROUP = -1;
  private static final int METADATA_CHANGE = 8;

  private ChangelogMetadataReader() {}

  static List<State> read(
      KeyedHandle.Changelog handle, SnapshotFiles files, List<State> materialized) {
    StoredType keyType =
        materialized.isEmpty()
            ? StoredType.Custom.named("unknown")
            : requireNonNull(materialized.getFirst().keyType());
    List<State> states = new ArrayList<>(materialized);
    for (byte[] change : handle.metadataChanges()) {
      addDeclaredState(ByteReader.of(files.metadataFile().toString(), change), keyType, states);
    }
    for (KeyedHandle.ChangeSet changes : handle.changeSets()) {
      try (RandomAccessInput source = files.open(changes.stream())) {
        ByteReader in = source.openReader(0, source.size());
        if (in.readBoolean()) {
          in =
              ByteReader.of(
                  source.name(), 0, new SnappyFrameInputStream(in), ByteReader.UNKNOWN_LENGTH);
        }
        in.skip(changes.offset());
        int count = in.readCount(8) == 0 ? 0 : in.readCount(4);
        if (count > 0 && in.readInt() == METADATA_GROUP) {
          for (int i = 0; i < count; i++) {
            int length = in.readCount(1);
            addDeclaredState(
                ByteReader.of(in.file(), in.offset(), in.readBytes(length), 0, length),
                keyType,
                states);
          }
        }
      }
    }
    return List.copyOf(states);
  }

  private static void addDeclaredState(ByteReader change, StoredType keyType, List<State> states) {
    if (change.readByte() == METADATA_CHANGE) {
      change.skip(4); // The metadata format version.
      states.add(StateHeader.readKeyedState(change, keyType));
    }
  }
}
