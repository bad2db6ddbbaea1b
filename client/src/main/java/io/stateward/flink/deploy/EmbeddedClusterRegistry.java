package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;

/// The directory through which one user's processes find their embedded clusters.
///
/// Each cluster has an entry `NAME.flink` that holds its process id and REST port, and a key store
/// `NAME.jks` that exists for as long as the entry does. An entry without a key store is that of a
/// cluster without TLS, as started by Stateward 0.1. `NAME.url` holds the URL of a web interface.
///
/// Write access to the directory allows impersonating a cluster, so the current user must own it,
/// and it must not be writable by the group or by others. Its files have mode 0600.
record EmbeddedClusterRegistry(Path directory) {
  static final String LOOPBACK = "127.0.0.1";

  private static final String DIRECTORY_VARIABLE = "STATEWARD_RUN_DIR";
  private static final String ENTRY_SUFFIX = ".flink";
  private static final String KEY_STORE_SUFFIX = ".jks";
  private static final String URL_SUFFIX = ".url";
  private static final Pattern ENTRY = Pattern.compile("(\\d{1,18}) (\\d{1,5})\n");

  static EmbeddedClusterRegistry of(Map<String, String> environment) {
    String configuredDirectory = environment.getOrDefault(DIRECTORY_VARIABLE, "");
    return new EmbeddedClusterRegistry(
        configuredDirectory.isBlank()
            ? Path.of("/tmp", "stateward-" + System.getProperty("user.name"))
            : Path.of(configuredDirectory).toAbsolutePath());
  }

  /// Creates the directory, or validates its owner and permissions if it exists.
  void ensureDirectory() throws IOException {
    if (!Files.exists(directory, LinkOption.NOFOLLOW_LINKS)) {
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    var attributes =
        Files.readAttributes(directory, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    boolean isOwner =
        Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS) instanceof Integer uid
            && Integer.toUnsignedLong(uid)
                == new com.sun.security.auth.module.UnixSystem().getUid();
    if (!attributes.isDirectory()
        || !isOwner
        || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)
        || attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)) {
      throw new JobException(
          "%s is not a directory that only you can write to\nRemove it, or set %s to another."
              .formatted(directory, DIRECTORY_VARIABLE));
    }
  }

  /// Writes or renews the key store of the cluster `name`. Must precede [#writeEntry].
  Path writeKeyStore(String name, byte[] content) throws IOException {
    return writeFile(name + KEY_STORE_SUFFIX, content);
  }

  void writeWebUrl(String name, URI url) throws IOException {
    writeFile(name + URL_SUFFIX, (url + "\n").getBytes(StandardCharsets.UTF_8));
  }

  URI readWebUrl(String name) throws IOException {
    return URI.create(Files.readString(directory.resolve(name + URL_SUFFIX)).strip());
  }

  /// Registers a cluster of this process, or renews its entry.
  void writeEntry(String name, int port) throws IOException {
    String entry = ProcessHandle.current().pid() + " " + port + "\n";
    writeFile(name + ENTRY_SUFFIX, entry.getBytes(StandardCharsets.UTF_8));
  }

  /// Deletes the entry of `name`, and then its key store and URL file.
  void removeEntry(String name) throws IOException {
    for (String suffix : List.of(ENTRY_SUFFIX, KEY_STORE_SUFFIX, URL_SUFFIX)) {
      Files.deleteIfExists(directory.resolve(name + suffix));
    }
  }

  /// Creates an empty log file that only the user can read.
  Path createLogFile(String name) throws IOException {
    Path log = directory.resolve(name + ".log");
    Files.deleteIfExists(log);
    return Files.createFile(
        log, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  /// Lists the registered clusters whose processes are running.
  List<FlinkClusterClient> listClusters() throws IOException {
    var clusters = new ArrayList<FlinkClusterClient>();
    if (!Files.notExists(directory, LinkOption.NOFOLLOW_LINKS)) {
      ensureDirectory();
      try (DirectoryStream<Path> entries =
          Files.newDirectoryStream(directory, "*" + ENTRY_SUFFIX)) {
        for (Path entry : entries) {
          String fileName = entry.getFileName().toString();
          findCluster(fileName.substring(0, fileName.length() - ENTRY_SUFFIX.length()))
              .ifPresent(clusters::add);
        }
      }
    }
    return clusters;
  }

  /// Returns the cluster `name`, if it is registered. Deletes its files if its process has exited.
  ///
  /// @throws JobException if the entry or the key store is malformed
  Optional<FlinkClusterClient> findCluster(String name) throws IOException {
    Path entry = directory.resolve(name + ENTRY_SUFFIX);
    Matcher fields;
    try {
      fields = ENTRY.matcher(Files.readString(entry, StandardCharsets.ISO_8859_1));
    } catch (NoSuchFileException _) {
      return Optional.empty();
    }
    if (!fields.matches()) {
      throw new JobException(
          entry
              + " has an unknown format; expected a process id and a port\n"
              + "Remove it if its embedded Flink is no longer running.");
    }
    if (ProcessHandle.of(Long.parseLong(fields.group(1))).isEmpty()) {
      removeEntry(name);
      return Optional.empty();
    }
    // The key store is deleted after the entry, so a read of it is valid if the entry still exists.
    try {
      FlinkRestClient rest = createClient(name, Integer.parseInt(fields.group(2)));
      return Files.notExists(entry)
          ? Optional.empty()
          : Optional.of(new FlinkClusterClient(rest, true));
    } catch (JobException e) {
      if (Files.notExists(entry)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  static URI createLoopbackUri(int port) {
    return URI.create("http://" + LOOPBACK + ":" + port);
  }

  /// Creates a client for the cluster `name`. It keeps working after the key store is removed.
  FlinkRestClient createClient(String name, int port) throws JobException {
    Path keyStore = directory.resolve(name + KEY_STORE_SUFFIX);
    if (Files.notExists(keyStore)) {
      return new FlinkRestClient(createLoopbackUri(port), new Configuration());
    }
    var rest =
        new FlinkRestClient(
            URI.create("https://" + LOOPBACK + ":" + port), EmbeddedTls.createSettings(keyStore));
    rest.loadKeys();
    return rest;
  }

  /// Replaces a file atomically. A temporary file is created with mode 0600.
  private Path writeFile(String fileName, byte[] content) throws IOException {
    ensureDirectory();
    Path temporary = Files.createTempFile(directory, fileName, ".new");
    try {
      Files.write(temporary, content);
      return Files.move(temporary, directory.resolve(fileName), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
