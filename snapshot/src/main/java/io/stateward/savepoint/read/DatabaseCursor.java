package io.stateward.savepoint.read;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.io.MissingFileException;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.rocksdb.ColumnFamilyCursor;
import io.stateward.savepoint.rocksdb.RocksDatabaseReader;
import org.jspecify.annotations.Nullable;

/// Reads a RocksDB database in key group order, and within a key group by column family.
final class DatabaseCursor extends RecordCursor {
  private final StatePartition.Database partition;
  private final boolean[] selectedStates = getSelectedStateMask();
  private final @Nullable ColumnFamilyCursor[] families;
  private final int prefixLength;
  private @Nullable RocksDatabaseReader database;
  private int stateIndex;
  private byte[] upperBound = new byte[0];

  DatabaseCursor(Request request, StatePartition.Database partition) {
    super(request, request.split().keyGroups().size() * partition.states().size());
    this.partition = partition;
    this.families = new ColumnFamilyCursor[selectedStates.length];
    this.prefixLength = KeyLayout.getPrefixLength(request.split().operator().maxParallelism());
  }

  @Override
  boolean enterUnit(int unit) {
    enterKeyGroup(unit / selectedStates.length);
    stateIndex = unit % selectedStates.length;
    state = partition.states().get(stateIndex);
    if (!selectedStates[stateIndex]) {
      return false;
    }
    if (database == null) {
      database =
          new RocksDatabaseReader(partition.handle(), request.split().operator().files()::open);
    }
    if (families[stateIndex] == null) {
      families[stateIndex] =
          database.scanColumnFamily(state().name(), KeyLayout.encodePrefix(keyGroup, prefixLength));
    }
    upperBound = KeyLayout.encodePrefix(keyGroup + 1, prefixLength);
    return true;
  }

  @Override
  boolean advanceRecord() {
    ColumnFamilyCursor family = requireNonNull(families[stateIndex]);
    try {
      if (!family.next(upperBound)) {
        return false;
      }
      family.readKey(key, prefixLength);
    } catch (SnapshotException e) {
      // The next key group opens a new cursor, which may seek past the corrupt block.
      family.close();
      families[stateIndex] = null;
      throw e;
    }
    family.readValue(value);
    return true;
  }

  @Override
  String describeUnit() {
    return database == null
        ? super.describeUnit()
        : super.describeUnit() + " of state '" + state().name() + "'";
  }

  @Override
  boolean isFatal(SnapshotException failure) {
    return database == null
        || (super.isFatal(failure) && !(failure instanceof MissingFileException));
  }

  @Override
  public void close() {
    for (ColumnFamilyCursor family : families) {
      if (family != null) {
        family.close();
      }
    }
  }
}
