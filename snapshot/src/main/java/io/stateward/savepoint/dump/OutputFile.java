package io.stateward.savepoint.dump;

import io.stateward.common.Internal;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.SnapshotAccess;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.ReadAccess;
import io.stateward.savepoint.storage.Storage;
import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/// An output file that is written to a temporary file, and renamed when it is complete.
@Internal
public final class OutputFile implements AutoCloseable {
  private final Storage storage;
  private final Location target;
  private final boolean usesAtomicMove;
  private final ReadAccess access;
  private final TemporaryDirectory temporaryDirectory;

  /// Checks that `name` is outside `snapshot`, before any row is read.
  public OutputFile(String name, Snapshot snapshot) throws IOException {
    storage = snapshot.files().storage();
    Location requested = Location.parse(name);
    if (requested.isLocal() && isDeviceOrPipe(Path.of(requested.path()))) {
      target = requested;
      usesAtomicMove = false;
      access = SnapshotAccess.getReadAccess(snapshot, target);
      temporaryDirectory = TemporaryDirectory.create();
      return;
    }
    if (!storage.createsParentDirectories(requested)
        && storage.stat(requested.parent()).isEmpty()) {
      throw new IOException("Cannot write " + requested + ": its directory does not exist.");
    }
    boolean exists = storage.stat(requested).isPresent();
    target =
        exists
            ? storage.canonicalize(requested)
            : storage.canonicalize(requested.parent()).resolve(requested.name());
    checkOutsideSnapshot(snapshot);
    if (exists && (!target.isLocal() || Files.isDirectory(Path.of(target.path())))) {
      throw new IOException("Cannot write " + requested + ": it already exists.");
    }
    usesAtomicMove = target.isLocal();
    access = SnapshotAccess.getReadAccess(snapshot, target);
    temporaryDirectory =
        usesAtomicMove
            ? TemporaryDirectory.createIn(Path.of(target.parent().path()))
            : TemporaryDirectory.create();
  }

  Location target() {
    return target;
  }

  ReadAccess getReadAccess() {
    return access;
  }

  /// The local temporary file to write.
  public Path getTemporaryFile() {
    return temporaryDirectory.resolve("output");
  }

  /// Moves or copies the temporary file to the target.
  public void commit() throws IOException {
    if (usesAtomicMove) {
      Path file = Path.of(target.path());
      if (Files.exists(file)) {
        Files.setPosixFilePermissions(getTemporaryFile(), Files.getPosixFilePermissions(file));
      }
      Storage.restrictAccess(getTemporaryFile(), access);
      Files.move(getTemporaryFile(), file, StandardCopyOption.ATOMIC_MOVE);
    } else if (target.isLocal()) {
      try (OutputStream out = Files.newOutputStream(Path.of(target.path()))) {
        Files.copy(getTemporaryFile(), out);
      }
    } else {
      upload();
    }
  }

  @Override
  public void close() {
    temporaryDirectory.close();
  }

  private void upload() throws IOException {
    Location stagingFile = StagingFiles.allocate(storage, target.parent());
    try {
      try (OutputStream out = storage.create(stagingFile, access)) {
        Files.copy(getTemporaryFile(), out);
      }
      storage.rename(stagingFile, target);
    } finally {
      if (storage.stat(stagingFile).isPresent()) {
        storage.delete(stagingFile);
      }
    }
  }

  /// Checks every directory that `snapshot` references, because a checkpoint has shared files
  /// outside its own.
  private void checkOutsideSnapshot(Snapshot snapshot) {
    Stream<Location> dataDirectories =
        snapshot
            .metadata()
            .streams()
            .flatMap(handle -> snapshot.files().locate(handle).stream())
            .map(Location::parent);
    if (storage.isWithin(
        target, Stream.concat(Stream.of(snapshot.directory()), dataDirectories).toList())) {
      throw new SelectionException(
          target + " lies inside the snapshot, which is read-only.\nSpecify another output path.");
    }
  }

  private static boolean isDeviceOrPipe(Path path) {
    return Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
  }
}
