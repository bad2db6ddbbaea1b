package io.stateward.state.rocks;

import io.stateward.state.StateException;
import io.stateward.state.rocks.RocksTable.ColumnFamilyResources;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/// One RocksDB database. The caller must serialize all modifications.
public final class RocksStore implements AutoCloseable {
  /// RocksDB's default column family. Flink stores no state in it, and cannot restore a state with
  /// this name.
  private static final String DEFAULT_COLUMN_FAMILY = "default";

  final RocksDB db;
  final RocksOptions rocksOptions;
  final Set<RocksRowIterator> cursors = ConcurrentHashMap.newKeySet();

  private final Path directory;
  private final List<ColumnFamilyResources> families;
  private final Map<String, RocksTable> tables = new ConcurrentHashMap<>();
  private volatile boolean closing;

  private RocksStore(
      Path directory, RocksDB db, RocksOptions rocksOptions, List<ColumnFamilyResources> families) {
    this.directory = directory;
    this.db = db;
    this.rocksOptions = rocksOptions;
    this.families = families;
  }

  /// Opens the database in `directory`, or creates one.
  ///
  /// @param expiring which of the stored tables may be given a `Reclaimer`; the others compact
  ///   faster
  /// @param compression for each level, or empty for LZ4
  public static RocksStore open(
      Path directory,
      RocksMemory memory,
      List<CompressionType> compression,
      Predicate<String> expiring) {
    return open(directory, memory, compression, expiring, _ -> {});
  }

  /// As the other overload, with a `customizer` that changes the database's options, such as those
  /// of its log and statistics.
  public static RocksStore open(
      Path directory,
      RocksMemory memory,
      List<CompressionType> compression,
      Predicate<String> expiring,
      Consumer<DBOptions> customizer) {
    RocksCApi.checkVisible();
    RocksOptions rocksOptions = new RocksOptions(memory, compression);
    List<ColumnFamilyResources> families = new ArrayList<>();
    try {
      customizer.accept(rocksOptions.databaseOptions);
      Files.createDirectories(directory);
      List<String> names = listTableNames(directory);
      List<ColumnFamilyDescriptor> descriptors = new ArrayList<>();
      for (String name : names) {
        families.add(
            ColumnFamilyResources.create(
                rocksOptions, !name.equals(DEFAULT_COLUMN_FAMILY) && expiring.test(name)));
        descriptors.add(families.getLast().createDescriptor(name));
      }
      List<ColumnFamilyHandle> handles = new ArrayList<>();
      RocksDB db =
          RocksDB.open(rocksOptions.databaseOptions, directory.toString(), descriptors, handles);
      RocksStore store = new RocksStore(directory, db, rocksOptions, families);
      for (int i = 0; i < names.size(); i++) {
        store.tables.put(
            names.get(i), new RocksTable(names.get(i), store, handles.get(i), families.get(i)));
      }
      return store;
    } catch (IOException | RocksDBException | StateException e) {
      families.forEach(ColumnFamilyResources::close);
      rocksOptions.close();
      throw new StateException("Could not open the state in " + directory, e);
    }
  }

  private static List<String> listTableNames(Path directory) throws RocksDBException {
    try (Options options = new Options()) {
      List<String> names =
          RocksDB.listColumnFamilies(options, directory.toString()).stream()
              .map(name -> new String(name, StandardCharsets.UTF_8))
              .toList();
      return names.isEmpty() ? List.of(DEFAULT_COLUMN_FAMILY) : names;
    }
  }

  public @Nullable RocksTable findTable(String name) {
    if (name.equals(DEFAULT_COLUMN_FAMILY)) {
      throw new StateException("A state cannot be named 'default': RocksDB reserves that name");
    }
    return tables.get(name);
  }

  public Collection<RocksTable> getTables() {
    return tables.values();
  }

  /// Creates an empty table, replacing any table with that `name`. Open cursors still return the
  /// old rows.
  public RocksTable createTable(String name, boolean expiring) {
    RocksTable old = findTable(name);
    if (old != null) {
      old.drop();
      tables.remove(name);
    }
    ColumnFamilyResources family = ColumnFamilyResources.create(rocksOptions, expiring);
    families.add(family);
    try {
      RocksTable table =
          new RocksTable(name, this, db.createColumnFamily(family.createDescriptor(name)), family);
      tables.put(name, table);
      return table;
    } catch (RocksDBException e) {
      throw new StateException("Could not create state '" + name + "'", e);
    }
  }

  /// Creates a copy of the database in `target`, which must not exist. SST files are hard-linked.
  public void createCheckpoint(Path target) {
    try (Checkpoint checkpoint = Checkpoint.create(db)) {
      checkpoint.createCheckpoint(target.toString());
    } catch (RocksDBException e) {
      throw new StateException("Could not write a checkpoint to " + target, e);
    }
  }

  Path getTemporaryFile(int table) {
    return directory.resolve("incoming-" + table + ".part");
  }

  /// Aborts the running compactions and file scans, and prevents later ones.
  public void cancelBackgroundWork() {
    closing = true;
    db.cancelAllBackgroundWork(true);
  }

  boolean isClosing() {
    return closing;
  }

  /// Closes the database without flushing it.
  @Override
  public void close() {
    cancelBackgroundWork();
    cursors.forEach(RocksRowIterator::close);
    tables.values().forEach(RocksTable::close);
    db.close();
    families.forEach(ColumnFamilyResources::close);
    rocksOptions.close();
  }
}
