package io.stateward.savepoint.hadoop;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.RecoverableFsDataOutputStream;
import org.jspecify.annotations.Nullable;

/// Writes one S3 object, which becomes visible when the stream is closed.
///
/// A small object is buffered and takes one request. A larger one is a multipart upload, because
/// the plain output stream of `flink-s3-fs-native` sends a single request, whose size S3 limits.
final class S3Upload extends OutputStream {
  /// The limit of S3 for one request that stores or copies an object.
  static final long MAX_SINGLE_REQUEST_SIZE = 5L << 30;

  private static final int MAX_BUFFER_SIZE = 2 << 20;

  private final FileSystem fileSystem;
  private final Path path;
  private final Runnable onEmptyObject;
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
  private @Nullable OutputStream upload;
  private boolean failed;
  private boolean closed;

  /// @param onEmptyObject runs after a zero-length object has been stored
  S3Upload(FileSystem fileSystem, Path path, Runnable onEmptyObject) {
    this.fileSystem = fileSystem;
    this.path = path;
    this.onEmptyObject = onEmptyObject;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (upload == null && length <= MAX_BUFFER_SIZE - buffer.size()) {
      buffer.write(bytes, offset, length);
      return;
    }
    try {
      if (upload == null) {
        upload = openMultipartUpload();
        buffer.writeTo(upload);
      }
      upload.write(bytes, offset, length);
    } catch (IOException | RuntimeException e) {
      failed = true;
      throw PluginFileSystemAdapter.toIoException(e);
    }
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    // Closing a multipart upload that is not committed aborts it.
    try (OutputStream activeUpload = upload) {
      if (failed) {
        return;
      }
      if (activeUpload instanceof RecoverableFsDataOutputStream multipart) {
        multipart.closeForCommit().commit();
      } else if (activeUpload == null) {
        try (OutputStream out = fileSystem.create(path, FileSystem.WriteMode.OVERWRITE)) {
          buffer.writeTo(out);
        }
        if (buffer.size() == 0) {
          onEmptyObject.run();
        }
      }
    } catch (RuntimeException e) {
      throw PluginFileSystemAdapter.toIoException(e);
    }
  }

  private OutputStream openMultipartUpload() throws IOException {
    try {
      return fileSystem.createRecoverableWriter().open(path);
    } catch (UnsupportedOperationException _) {
      // flink-s3-fs-presto has no such writer, and its plain stream uploads in parts.
      return fileSystem.create(path, FileSystem.WriteMode.OVERWRITE);
    }
  }
}
