package io.stateward.temporary;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Set;

/// A private temporary directory that is deleted on [#close], at JVM exit, or after a crash by the
/// next process that creates one in the same parent.
///
/// The owning process holds a lock on a file in the directory, which the kernel releases when the
/// process dies. Where that lock is missing or may be invisible, as on a network file system, the
/// directory's [TemporaryName] decides. A directory is kept unless its owner is known to be dead.
public final class TemporaryDirectory implements AutoCloseable {
  private static final String LOCK_FILE = "lock";
  private static final String CONTENT = "files";

  /// Every process that can use one of these file systems sees its locks.
  private static final Set<String> LOCAL_FILE_SYSTEMS =
      Set.of("apfs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs");

  private final Path root;
  private final FileChannel lock;
  private final Thread shutdownHook = new Thread(this::deleteQuietly);

  private TemporaryDirectory(Path root, FileChannel lock) {
    this.root = root;
    this.lock = lock;
  }

  /// Creates a temporary directory in `java.io.tmpdir`.
  public static TemporaryDirectory create() throws IOException {
    return createIn(Path.of(System.getProperty("java.io.tmpdir")));
  }

  /// Creates a hidden temporary directory in `parent`.
  public static TemporaryDirectory createIn(Path parent) throws IOException {
    TemporaryDirectory directory = createWithoutShutdownHook(parent);
    Runtime.getRuntime().addShutdownHook(directory.shutdownHook);
    return directory;
  }

  /// Creates a temporary directory in `parent`, for a caller whose own shutdown hook uses it and
  /// then closes it.
  public static TemporaryDirectory createWithoutShutdownHook(Path parent) throws IOException {
    Path root =
        Files.createDirectory(
            parent.toAbsolutePath().resolve(TemporaryName.generate()),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    var directory = new TemporaryDirectory(root, acquireLock(root));
    deleteAbandoned(parent, Files.getOwner(root));
    Files.createDirectory(directory.path());
    return directory;
  }

  /// The directory for the caller's files. It is empty at first.
  public Path path() {
    return root.resolve(CONTENT);
  }

  public Path resolve(String name) {
    return path().resolve(name);
  }

  /// Deletes the directory. What cannot be deleted is left for a later process.
  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException _) {
      // The JVM is exiting. The deletion is idempotent.
    }
    deleteQuietly();
  }

  private synchronized void deleteQuietly() {
    try {
      // NFS cannot remove a directory while a deleted file in it is open.
      try (lock) {
        deleteRecursively(path());
      }
      deleteRecursively(root);
    } catch (IOException _) {
      // Cleanup must not fail an operation that has already succeeded.
    }
  }

  /// The file gets its final name only once it is locked, so an unlocked one has no live owner.
  private static FileChannel acquireLock(Path root) throws IOException {
    Path pending = root.resolve(LOCK_FILE + ".new");
    FileChannel channel = FileChannel.open(pending, CREATE_NEW, WRITE);
    try {
      if (channel.tryLock() != null) {
        Files.move(pending, root.resolve(LOCK_FILE), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException _) {
      // The file system has no locks, so the directory's name decides.
    }
    return channel;
  }

  private static void deleteAbandoned(Path parent, UserPrincipal user) {
    // Closing any descriptor of a file releases the process's lock on it, so this process must not
    // open its own lock files, including those of other class loaders.
    try (DirectoryStream<Path> candidates =
        Files.newDirectoryStream(
            parent, path -> TemporaryName.isFromOtherProcess(path.getFileName().toString()))) {
      for (Path candidate : candidates) {
        deleteIfAbandoned(candidate, user);
      }
    } catch (IOException | DirectoryIteratorException _) {
      // A parent can be writable without being readable.
    }
  }

  private static void deleteIfAbandoned(Path root, UserPrincipal user) {
    try {
      if (Files.isDirectory(root, NOFOLLOW_LINKS)
          && Files.getOwner(root, NOFOLLOW_LINKS).equals(user)
          && isAbandoned(root)) {
        // The lock file is deleted last, so that an interrupted deletion is resumed.
        deleteRecursively(root.resolve(CONTENT));
        deleteRecursively(root);
      }
    } catch (IOException | OverlappingFileLockException _) {
      // Another process or thread is deleting it, or a later one retries.
    }
  }

  private static boolean isAbandoned(Path root) throws IOException {
    Path lockFile = root.resolve(LOCK_FILE);
    if (!Files.isRegularFile(lockFile, NOFOLLOW_LINKS)
        || !LOCAL_FILE_SYSTEMS.contains(Files.getFileStore(root).type())) {
      return TemporaryName.isAbandoned(root.getFileName().toString());
    }
    try (FileChannel channel = FileChannel.open(lockFile, WRITE, NOFOLLOW_LINKS)) {
      return channel.tryLock() != null;
    }
  }

  /// Follows no symbolic link, and tolerates files that are deleted concurrently.
  private static void deleteRecursively(Path path) throws IOException {
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
        for (Path entry : entries) {
          deleteRecursively(entry);
        }
      } catch (NoSuchFileException _) {
        return;
      } catch (DirectoryIteratorException e) {
        throw new IOException(e);
      }
    }
    Files.deleteIfExists(path);
  }
}
