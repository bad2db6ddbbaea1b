package io.stateward.flink.backend;

import static org.apache.flink.state.rocksdb.RocksDBConfigurableOptions.LOG_DIR;
import static org.apache.flink.state.rocksdb.RocksDBConfigurableOptions.LOG_FILE_NUM;
import static org.apache.flink.state.rocksdb.RocksDBConfigurableOptions.LOG_LEVEL;
import static org.apache.flink.state.rocksdb.RocksDBConfigurableOptions.LOG_MAX_FILE_SIZE;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.rocksdb.DBOptions;
import org.rocksdb.InfoLogLevel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The settings of RocksDB's own log, from `state.backend.rocksdb.log.*`.
///
/// @param directory where logs are written and retained. If it is empty, they are written beside
///   the TaskManager's log and deleted with the database, as in Flink
record RocksDbLog(InfoLogLevel level, long maxFileBytes, int fileCount, String directory)
    implements Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(RocksDbLog.class);

  /// Outside the database's directory, a log is named after the database's path, with a suffix that
  /// is longest after rotation. File systems limit a name to 255 bytes.
  private static final int MAX_DATABASE_PATH_BYTES = 255 - "_LOG.old.1234567890123456".length();

  static RocksDbLog from(ReadableConfig config) {
    int fileCount = config.get(LOG_FILE_NUM);
    if (fileCount < 1) {
      throw new IllegalConfigurationException(
          "%s is %d, and must be at least 1", LOG_FILE_NUM.key(), fileCount);
    }
    String directory = config.getOptional(LOG_DIR).orElse("");
    if (!directory.isEmpty() && !new File(directory).isAbsolute()) {
      throw new IllegalConfigurationException(
          "%s is '%s', and must be an absolute path", LOG_DIR.key(), directory);
    }
    return new RocksDbLog(
        config.getOptional(LOG_LEVEL).orElse(InfoLogLevel.WARN_LEVEL),
        config.get(LOG_MAX_FILE_SIZE).getBytes(),
        fileCount,
        directory);
  }

  /// Configures the log of the database at the absolute path `database`.
  void configureDatabase(DBOptions options, Path database) {
    options.setInfoLogLevel(level).setMaxLogFileSize(maxFileBytes).setKeepLogFileNum(fileCount);
    Optional<Path> target =
        directory.isEmpty() ? findTaskManagerLogDirectory() : Optional.of(Path.of(directory));
    if (target.isPresent()) {
      try {
        prepareDirectory(target.get(), database);
        options.setDbLogDir(target.get().toString());
      } catch (IOException e) {
        // Flink documents a `log.dir` such as /dev/null as the way to select this.
        LOG.warn("RocksDB logs to {} instead of {}: {}", database, target.get(), e.toString());
      }
    }
  }

  /// RocksDB fails to open a database whose log it cannot create, so this establishes that it can.
  private static void prepareDirectory(Path target, Path database) throws IOException {
    if (database.toString().getBytes(StandardCharsets.UTF_8).length > MAX_DATABASE_PATH_BYTES) {
      throw new IOException(
          "the database's path is longer than " + MAX_DATABASE_PATH_BYTES + " bytes");
    }
    if (!Files.isWritable(Files.createDirectories(target))) {
      throw new AccessDeniedException(target.toString());
    }
  }

  /// Deletes from the TaskManager's log directory the logs of the closed databases in `workspace`,
  /// whose unique name is part of theirs.
  void deleteLogs(Path workspace) throws IOException {
    Optional<Path> target = findTaskManagerLogDirectory();
    if (directory.isEmpty() && target.isPresent()) {
      try (DirectoryStream<Path> logs =
          Files.newDirectoryStream(target.get(), "*" + workspace.getFileName() + "_*_LOG*")) {
        for (Path log : logs) {
          Files.deleteIfExists(log);
        }
      }
    }
  }

  /// Flink's scripts pass the path of a process's log in the system property `log.file`.
  private static Optional<Path> findTaskManagerLogDirectory() {
    return Optional.ofNullable(System.getProperty("log.file"))
        .map(file -> Path.of(file).toAbsolutePath())
        .filter(Files::isRegularFile)
        .map(Path::getParent);
  }
}
