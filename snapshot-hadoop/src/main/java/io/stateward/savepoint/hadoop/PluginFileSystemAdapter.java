package io.stateward.savepoint.hadoop;

import io.stateward.flink.config.FileSystemSetup;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.FileSystemAdapter;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.ReadAccess;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Instant;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.WrappingProxy;

/// A file system from one of Flink's plugins. It has no links, no trash and no permissions, and its
/// modification times cannot be set.
sealed class PluginFileSystemAdapter implements FileSystemAdapter permits S3FileSystemAdapter {
  /// A seek starts a new request to an object store, which costs more than reading this many bytes.
  private static final int MAX_SKIP_SIZE = 256 << 10;

  final FileSystem fileSystem;

  PluginFileSystemAdapter(FileSystem fileSystem) {
    this.fileSystem = fileSystem;
  }

  static FileSystem createFileSystem(Location root, Configuration configuration)
      throws IOException {
    try {
      return FileSystemSetup.loadPlugins(configuration)
          .findFactory(root.scheme(), configuration)
          .orElseThrow(() ->
              new IOException(
                  "no plugin provides the scheme '%s'\n".formatted(root.scheme())
                      + "Put Flink's plugin for it in its own subdirectory of"
                      + " FLINK_PLUGINS_DIR or FLINK_HOME/plugins."))
          .create(URI.create(root.uri()));
    } catch (RuntimeException | ServiceConfigurationError | LinkageError e) {
      throw new IOException("the plugin for '" + root.scheme() + "' failed: " + e, e);
    }
  }

  @Override
  public FileInfo stat(Location location) throws IOException {
    return toFileInfo(location, callPlugin(() -> fileSystem.getFileStatus(toPath(location))));
  }

  @Override
  public List<FileInfo> list(Location directory) throws IOException {
    FileStatus[] entries;
    try {
      entries = fileSystem.listStatus(toPath(directory));
    } catch (RuntimeException e) {
      throw toIoException(e);
    }
    if (entries == null) {
      // Null indicates any failure. `stat` ensures that only a missing directory is reported as
      // such.
      stat(directory);
      throw new IOException("the file system returned no directory listing");
    }
    return Stream.of(entries)
        .map(status -> toFileInfo(directory.resolve(status.getPath().getName()), status))
        .toList();
  }

  @Override
  public Location canonicalize(Location location) {
    return location;
  }

  @Override
  public RandomAccessInput open(Location file) throws IOException {
    FileInfo info = stat(file);
    if (info.kind() != FileInfo.Kind.FILE) {
      throw new IOException("it is not a regular file");
    }
    if (info.size() == 0) {
      return RandomAccessInput.of(file.toString(), 0, new byte[0]);
    }
    return new RandomAccessInput(file.toString(), 0, info.size()) {
      private FSDataInputStream in = callPlugin(() -> fileSystem.open(toPath(file)));

      @Override
      protected void readRange(long position, byte[] buffer, int from, int length)
          throws IOException {
        try {
          readAt(in, position, buffer, from, length);
        } catch (IOException _) {
          // A server closes a connection that has been idle, for example during a merge of several
          // files.
          IOUtils.closeQuietly(in);
          in = callPlugin(() -> fileSystem.open(toPath(file)));
          readAt(in, position, buffer, from, length);
        }
      }

      @Override
      protected void closeSource() throws IOException {
        in.close();
      }
    };
  }

  @Override
  public OutputStream create(Location file, ReadAccess access) throws IOException {
    return callPlugin(() -> fileSystem.create(toPath(file), FileSystem.WriteMode.NO_OVERWRITE));
  }

  @Override
  public void createDirectory(Location directory, ReadAccess access) throws IOException {
    if (exists(directory) || !callPlugin(() -> fileSystem.mkdirs(toPath(directory)))) {
      throw new FileAlreadyExistsException(directory.toString());
    }
  }

  @Override
  public boolean createsParentDirectories() {
    return true;
  }

  @Override
  public void rename(Location from, Location to) throws IOException {
    if (!callPlugin(() -> fileSystem.rename(toPath(from), toPath(to)))) {
      throw new IOException("the file system rejected the rename to " + to.name());
    }
  }

  /// For a directory that has entries, some plugins return false and others throw.
  @Override
  public void delete(Location location) throws IOException {
    IOException failure;
    try {
      if (callPlugin(() -> fileSystem.delete(toPath(location), false))) {
        return;
      }
      failure = new IOException("the file system rejected the deletion");
    } catch (IOException e) {
      failure = e;
    }
    if (stat(location).kind() == FileInfo.Kind.DIRECTORY && !list(location).isEmpty()) {
      throw (IOException) new DirectoryNotEmptyException(location.toString()).initCause(failure);
    }
    throw failure;
  }

  @Override
  public void close() throws IOException {
    Object delegate = fileSystem;
    while (delegate instanceof WrappingProxy<?> proxy) {
      delegate = proxy.getWrappedDelegate();
    }
    if (delegate instanceof AutoCloseable closeable) {
      try {
        closeable.close();
      } catch (Exception e) {
        throw toIoException(e);
      }
    }
  }

  final boolean exists(Location location) throws IOException {
    try {
      stat(location);
      return true;
    } catch (FileNotFoundException _) {
      return false;
    }
  }

  static Path toPath(Location location) {
    String authority = location.authority();
    return new Path(location.scheme(), authority.isEmpty() ? null : authority, location.path());
  }

  /// The clients of object stores report their failures with unchecked exceptions.
  static IOException toIoException(Exception failure) {
    return failure instanceof IOException checked
        ? checked
        : new IOException(
            failure.getMessage() == null ? failure.toString() : failure.getMessage(), failure);
  }

  private interface PluginCall<T> {
    T call() throws IOException;
  }

  private static <T> T callPlugin(PluginCall<T> call) throws IOException {
    try {
      return call.call();
    } catch (RuntimeException e) {
      throw toIoException(e);
    }
  }

  private static void readAt(
      FSDataInputStream in, long position, byte[] buffer, int offset, int length)
      throws IOException {
    try {
      long gap = position - in.getPos();
      if (gap > 0 && gap <= MAX_SKIP_SIZE) {
        IOUtils.readFully(in, new byte[(int) gap], 0, (int) gap);
      } else if (gap != 0) {
        in.seek(position);
      }
      IOUtils.readFully(in, buffer, offset, length);
    } catch (RuntimeException e) {
      throw toIoException(e);
    }
  }

  private static FileInfo toFileInfo(Location location, FileStatus status) {
    return new FileInfo(
        location,
        status.isDir() ? FileInfo.Kind.DIRECTORY : FileInfo.Kind.FILE,
        status.getLen(),
        Instant.ofEpochMilli(status.getModificationTime()));
  }
}
