package io.stateward.cli.plugin;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.core.fs.local.LocalFileSystem;

/// A plugin that exposes the local file system under the scheme `faulty` and injects failures.
///
/// - `faulty.mutations`: the number of mutations that succeed. Later ones fail, to simulate a
///   crash.
/// - `faulty.corrupt`: whether to flip one bit in each write.
/// - `faulty.unlistable`: the name of a directory whose listing fails.
public final class FaultInjectingFileSystem extends LocalFileSystem {
  /// The service provider that the plugin jar registers.
  public static final class Factory implements FileSystemFactory {
    private Configuration configuration = new Configuration();

    @Override
    public String getScheme() {
      return "faulty";
    }

    @Override
    public void configure(Configuration settings) {
      configuration = settings;
    }

    @Override
    public FileSystem create(URI uri) {
      return new FaultInjectingFileSystem(configuration);
    }
  }

  private final AtomicInteger remainingMutations;
  private final boolean corrupt;
  private final String unlistable;

  private FaultInjectingFileSystem(Configuration settings) {
    remainingMutations =
        new AtomicInteger(Integer.parseInt(settings.getString("faulty.mutations", "1000000")));
    corrupt = Boolean.parseBoolean(settings.getString("faulty.corrupt", "false"));
    unlistable = settings.getString("faulty.unlistable", "/");
  }

  @Override
  public URI getUri() {
    return URI.create("faulty:///");
  }

  @Override
  public FileStatus[] listStatus(Path directory) throws IOException {
    return directory.getName().equals(unlistable) ? null : super.listStatus(directory);
  }

  @Override
  public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
    countMutationOrFail();
    super.create(file, mode).close();
    return new LocalDataOutputStream(pathToFile(file)) {
      @Override
      public void write(byte[] bytes) throws IOException {
        write(bytes, 0, bytes.length);
      }

      @Override
      public void write(byte[] bytes, int from, int length) throws IOException {
        countMutationOrFail();
        super.write(corrupt ? bytes[from] ^ 1 : bytes[from]);
        super.flush();
        countMutationOrFail();
        super.write(bytes, from + 1, length - 1);
      }
    };
  }

  @Override
  public boolean mkdirs(Path directory) throws IOException {
    countMutationOrFail();
    return super.mkdirs(directory);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    countMutationOrFail();
    return super.rename(from, to);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    countMutationOrFail();
    return super.delete(path, recursive);
  }

  private void countMutationOrFail() throws IOException {
    if (remainingMutations.getAndDecrement() <= 0) {
      throw new IOException("injected I/O failure");
    }
  }
}
