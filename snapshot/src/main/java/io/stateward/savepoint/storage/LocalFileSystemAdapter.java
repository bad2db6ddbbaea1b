package io.stateward.savepoint.storage;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/// Accesses the local file system with only the JDK.
final class LocalFileSystemAdapter implements FileSystemAdapter {
  /// The JDK copies each read through a native buffer of the read's size, and keeps that buffer.
  private static final int MAX_READ_BYTES = 1 << 20;

  private final LocalPermissions permissions = new LocalPermissions();

  @Override
  public FileInfo stat(Location location) throws IOException {
    return toFileInfo(location, Files.readAttributes(toPath(location), BasicFileAttributes.class));
  }

  @Override
  public List<FileInfo> list(Location directory) throws IOException {
    List<FileInfo> entries = new ArrayList<>();
    try (var children = Files.newDirectoryStream(toPath(directory))) {
      for (Path child : children) {
        try {
          entries.add(
              toFileInfo(
                  directory.resolve(child.getFileName().toString()),
                  Files.readAttributes(
                      child, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)));
        } catch (NoSuchFileException _) {
          // A running job has deleted it since the directory was read.
        }
      }
    } catch (DirectoryIteratorException e) {
      throw Objects.requireNonNull(e.getCause());
    }
    return entries;
  }

  @Override
  public Location canonicalize(Location location) throws IOException {
    return Location.parse(toPath(location).toRealPath().toString());
  }

  @Override
  public RandomAccessInput open(Location file) throws IOException {
    FileInfo info = stat(file);
    // Opening a pipe would block indefinitely.
    if (info.kind() != FileInfo.Kind.FILE) {
      throw new IOException("it is not a regular file");
    }
    FileChannel channel = FileChannel.open(toPath(file));
    return new RandomAccessInput(file.toString(), 0, info.size()) {
      @Override
      protected void readRange(long position, byte[] buffer, int from, int length)
          throws IOException {
        for (int bytesRead = 0; bytesRead < length; ) {
          var target =
              ByteBuffer.wrap(
                  buffer, from + bytesRead, Math.min(MAX_READ_BYTES, length - bytesRead));
          int count = channel.read(target, position + bytesRead);
          if (count < 0) {
            throw new EOFException("the file was truncated during the read");
          }
          bytesRead += count;
        }
      }

      @Override
      protected void closeSource() throws IOException {
        channel.close();
      }
    };
  }

  @Override
  public OutputStream create(Location file, ReadAccess access) throws IOException {
    FileChannel channel =
        FileChannel.open(
            toPath(file),
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
            LocalPermissions.getInitialPermissions(access, false));
    try {
      permissions.grantGroupAccess(toPath(file), access, false);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
    return new SyncingOutputStream(channel);
  }

  @Override
  public void createDirectory(Location directory, ReadAccess access) throws IOException {
    Location existing = directory.parent();
    while (!Files.isDirectory(toPath(existing)) && !existing.equals(existing.root())) {
      existing = existing.parent();
    }
    if (!existing.equals(directory.parent())) {
      Files.createDirectories(toPath(directory.parent()));
    }
    Files.createDirectory(toPath(directory), LocalPermissions.getInitialPermissions(access, true));
    permissions.grantGroupAccess(toPath(directory), access, true);
    for (Location created = directory; !created.equals(existing); created = created.parent()) {
      syncDirectory(created.parent());
    }
  }

  /// A rename publishes a snapshot or starts its deletion. The source directory is therefore synced
  /// before the rename, and the target directory after it.
  @Override
  public void append(Location file, byte[] suffix) throws IOException {
    try (FileChannel channel = FileChannel.open(toPath(file), StandardOpenOption.APPEND)) {
      Channels.newOutputStream(channel).write(suffix);
      channel.force(false);
    }
  }

  @Override
  public void rename(Location from, Location to) throws IOException {
    syncDirectory(from.parent());
    Files.move(toPath(from), toPath(to));
    syncDirectory(to.parent());
  }

  @Override
  public ReadAccess getEntryAccess(Location directory, Set<String> names) throws IOException {
    ReadAccess access = ReadAccess.EVERYONE;
    for (String name : names) {
      access = access.intersect(LocalPermissions.getAccess(toPath(directory.resolve(name))));
    }
    return access;
  }

  @Override
  public ReadAccess getSearchAccess(Location directory) throws IOException {
    return LocalPermissions.getAccess(toPath(directory));
  }

  @Override
  public void delete(Location location) throws IOException {
    Files.delete(toPath(location));
  }

  @Override
  public void setModificationTime(Location file, Instant time) throws IOException {
    Files.setLastModifiedTime(toPath(file), FileTime.from(time));
  }

  @Override
  public void close() {}

  private static void syncDirectory(Location directory) throws IOException {
    try (FileChannel channel = FileChannel.open(toPath(directory))) {
      channel.force(true);
    } catch (AccessDeniedException _) {
      // A directory can be writable without being readable.
    } catch (IOException e) {
      // Some network file systems return EINVAL or ENOTSUP for the fsync of a directory.
      if (!String.valueOf(e.getMessage()).matches("(Invalid argument|Operation not supported).*")) {
        throw e;
      }
    }
  }

  private static Path toPath(Location location) throws IOException {
    if (!location.authority().isEmpty()) {
      throw new IOException("a file: URI must have one or three slashes before its path, not two");
    }
    try {
      return Path.of(location.path());
    } catch (InvalidPathException e) {
      throw new IOException(e.getReason(), e);
    }
  }

  private static FileInfo toFileInfo(Location location, BasicFileAttributes attributes) {
    FileInfo.Kind kind = FileInfo.Kind.OTHER;
    if (attributes.isRegularFile()) {
      kind = FileInfo.Kind.FILE;
    } else if (attributes.isDirectory()) {
      kind = FileInfo.Kind.DIRECTORY;
    } else if (attributes.isSymbolicLink()) {
      kind = FileInfo.Kind.LINK;
    }
    return new FileInfo(
        location, kind, attributes.size(), attributes.lastModifiedTime().toInstant());
  }
}
