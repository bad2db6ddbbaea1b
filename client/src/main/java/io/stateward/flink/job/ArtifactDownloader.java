package io.stateward.flink.job;

import io.stateward.temporary.TemporaryDirectory;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/// Resolves a program's files to local paths. Remote files are downloaded to temporary directories,
/// which `close` deletes.
final class ArtifactDownloader implements Closeable {
  private static final Pattern URI_SCHEME = Pattern.compile("^[a-zA-Z][a-zA-Z0-9+.-]+:/");

  private final List<TemporaryDirectory> directories = new ArrayList<>();

  static boolean isUri(String location) {
    return URI_SCHEME.matcher(location).find();
  }

  /// Returns the local path of `location`, a path or URI. Throws if the file does not exist.
  Path resolveLocalPath(String location) throws IOException {
    if (isUri(location) && !location.startsWith("file:")) {
      return downloadFile(new org.apache.flink.core.fs.Path(location));
    }
    Path file = isUri(location) ? fromFileUri(location) : Path.of(location);
    if (!Files.exists(file)) {
      throw new NoSuchFileException(location);
    }
    return file.toAbsolutePath();
  }

  /// Accepts a `file:` URI with or without percent-encoding.
  private static Path fromFileUri(String uri) {
    try {
      return Path.of(URI.create(uri));
    } catch (IllegalArgumentException _) {
      return Path.of(new org.apache.flink.core.fs.Path(uri).getPath());
    }
  }

  private Path downloadFile(org.apache.flink.core.fs.Path remote) throws IOException {
    var directory = TemporaryDirectory.create();
    directories.add(directory);
    Path copy = directory.resolve(remote.getName());
    try (InputStream in = remote.getFileSystem().open(remote)) {
      Files.copy(in, copy);
      return copy;
    } catch (FileNotFoundException e) {
      throw new JobException(remote + ": no such file", e);
    } catch (IOException | IllegalArgumentException e) {
      throw JobException.withRootCause("cannot read " + remote, e);
    }
  }

  @Override
  public void close() {
    directories.forEach(TemporaryDirectory::close);
  }
}
