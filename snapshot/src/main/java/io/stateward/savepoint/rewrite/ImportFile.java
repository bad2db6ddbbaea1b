package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.dump.DumpFormat;
import io.stateward.savepoint.io.EditRejectedException;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.Comparator;
import java.util.List;

/// A file of rows in a format of `dump`, or a directory of such files.
///
/// A row's position is the index of its file and its line number, and so orders the rows.
final class ImportFile {
  private static final int LINE_NUMBER_BITS = 40;

  final Storage storage;
  private final Location location;

  ImportFile(Storage storage, Location location) {
    this.storage = storage;
    this.location = location;
  }

  static long toPosition(int fileIndex, long lineNumber) {
    return (long) fileIndex << LINE_NUMBER_BITS | lineNumber;
  }

  /// Lists the files in the order of their rows.
  List<Location> listFiles() {
    FileInfo info =
        storage
            .stat(location)
            .orElseThrow(() -> new SelectionException(location + ": no such file or directory."));
    if (info.kind() != FileInfo.Kind.DIRECTORY) {
      return List.of(location);
    }
    return storage.list(location).stream()
        .map(FileInfo::location)
        .filter(file -> !file.name().startsWith(".") && !file.name().startsWith("_"))
        .sorted(Comparator.comparing(Location::name))
        .toList();
  }

  EditRejectedException newRejection(long position, String reason) {
    return new EditRejectedException(
        "Cannot import " + describePosition(position) + ", " + reason + ".");
  }

  /// Returns the file, with the line on which the row starts, or with its number in Parquet.
  String describePosition(long position) {
    Location file = listFiles().get((int) (position >>> LINE_NUMBER_BITS));
    String unit = DumpFormat.of(file.name()) == DumpFormat.PARQUET ? "row" : "line";
    return file + ", " + unit + " " + (position & ((1L << LINE_NUMBER_BITS) - 1));
  }
}
