package io.stateward.savepoint.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.BlockReader;
import io.stateward.sst.SstFileReader;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/// Reads the live SST files of one RocksDB database in a snapshot.
public final class RocksDatabaseReader {
  private final Map<String, StreamHandle> files = new LinkedHashMap<>();
  private final Function<StreamHandle, RandomAccessInput> opener;
  private final Map<String, List<SstFileMetadata>> families;
  private final String manifestName;

  /// Reads the database's manifest.
  public RocksDatabaseReader(
      KeyedHandle.Incremental handle, Function<StreamHandle, RandomAccessInput> opener) {
    this.opener = opener;
    handle.files().forEach(file -> files.put(file.name(), file.stream()));
    try (RandomAccessInput header = opener.apply(handle.header())) {
      StreamHandle current = files.get("CURRENT");
      if (current == null) {
        throw header.newCorruptDataException(
            0, "_metadata lists no CURRENT file for this database");
      }
      for (Map.Entry<String, StreamHandle> file : files.entrySet()) {
        if (file.getKey().endsWith(".log") && file.getValue().size() > 0) {
          throw newUnsupportedFeatureException(header, "a write-ahead log");
        }
      }
      try (RandomAccessInput manifest = opener.apply(resolveManifest(current))) {
        manifestName = manifest.name();
        families = ManifestReader.read(manifest);
      }
    }
  }

  private StreamHandle resolveManifest(StreamHandle current) {
    try (RandomAccessInput source = opener.apply(current)) {
      String text = new String(source.read(0, Math.min(256, source.size())), UTF_8);
      StreamHandle manifest = text.endsWith("\n") ? files.get(text.strip()) : null;
      if (manifest == null) {
        throw source.newCorruptDataException(
            0, "RocksDB's CURRENT file does not reference a MANIFEST file of this snapshot");
      }
      return manifest;
    }
  }

  /// Opens a cursor over `family`, positioned before the first key greater than or equal to `from`.
  public ColumnFamilyCursor scanColumnFamily(String family, byte[] from) {
    List<SstFileMetadata> tables = families.get(family);
    if (tables == null) {
      throw new DamagedSnapshotException(
          manifestName, 0, "RocksDB has no column family '" + family + "'");
    }
    return new ColumnFamilyCursor(tables, this::openSstFile, from);
  }

  /// Verifies the checksum of every block of every SST file, including blocks that no scan reads.
  /// Does not use the manifest, which may also be corrupt.
  public static void verifySstFiles(
      KeyedHandle.Incremental handle,
      Function<StreamHandle, RandomAccessInput> opener,
      Consumer<SnapshotException> errorHandler) {
    for (KeyedHandle.DatabaseFile file : handle.files()) {
      if (file.name().endsWith(".sst")) {
        try (RandomAccessInput source = opener.apply(file.stream())) {
          verifyChecksums(source, true, errorHandler);
        } catch (SnapshotException e) {
          errorHandler.accept(e);
        }
      }
    }
  }

  /// Verifies what [#scanColumnFamily] does not when it reads `scannedFamilies` from `from` up to
  /// `limit`: the size of every file, and the checksums of the other blocks. Skips the SST files of
  /// `omittedFamilies`, and throws the first error.
  public void verifyUnscannedBlocks(
      Set<String> scannedFamilies, Set<String> omittedFamilies, byte[] from, byte[] limit) {
    Map<String, StreamHandle> checkedFiles = new LinkedHashMap<>(files);
    Set<String> scannedTables = new HashSet<>();
    families.forEach((family, tables) -> {
      for (SstFileMetadata table : tables) {
        if (omittedFamilies.contains(family)) {
          checkedFiles.remove(table.getFileName());
        } else if (scannedFamilies.contains(family)
            && Arrays.compareUnsigned(table.smallest(), from) >= 0
            && Arrays.compareUnsigned(table.end(), limit) <= 0) {
          scannedTables.add(table.getFileName());
        }
      }
    });
    checkedFiles.forEach((name, stream) -> {
      try (RandomAccessInput source = opener.apply(stream)) {
        if (name.endsWith(".sst")) {
          verifyChecksums(
              source,
              !scannedTables.contains(name),
              error -> {
                throw error;
              });
        }
      }
    });
  }

  private static void verifyChecksums(
      RandomAccessInput source,
      boolean includeDataBlocks,
      Consumer<SnapshotException> errorHandler) {
    var file = new SstFileReader(new SnapshotSstInput(source));
    BlockReader reader = file.newReader();
    file.forEachBlock(
        includeDataBlocks,
        block -> {
          try {
            reader.verifyBlock(block);
          } catch (DamagedSnapshotException e) {
            errorHandler.accept(e);
          }
        });
  }

  private RandomAccessInput openSstFile(SstFileMetadata file) {
    StreamHandle handle = files.get(file.getFileName());
    if (handle == null || handle.size() != file.size()) {
      throw new DamagedSnapshotException(
          manifestName,
          0,
          "MANIFEST references SST file "
              + file.getFileName()
              + " of "
              + file.size()
              + " bytes, which _metadata does not list");
    }
    return opener.apply(handle);
  }

  static UnreadableSnapshotException newUnsupportedFeatureException(
      RandomAccessInput source, String feature) {
    return new UnreadableSnapshotException(
        source.name()
            + " belongs to a RocksDB database with "
            + feature
            + ", which is not supported."
            + "\nTake a canonical savepoint ("
            + Remedy.Hint.TAKE_SAVEPOINT.format()
            + "), and read that.");
  }
}
