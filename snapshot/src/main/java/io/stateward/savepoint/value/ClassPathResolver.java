package io.stateward.savepoint.value;

import io.stateward.remedy.Remedy;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipException;

/// Expands the entries of [UserClasses#open] to the URLs of jars and directories.
final class ClassPathResolver {
  private ClassPathResolver() {}

  static List<URL> resolveEntries(List<String> entries) {
    List<URL> urls = new ArrayList<>();
    try {
      for (String entry : entries) {
        addEntry(entry, urls);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (URISyntaxException e) {
      throw new InvalidClassPathException(
          Remedy.Hint.CLASS_PATH.format() + " has a malformed URL: " + e.getMessage());
    }
    return urls;
  }

  private static void addEntry(String entry, List<URL> urls)
      throws IOException, URISyntaxException {
    if (entry.matches("https?://.*")) {
      urls.add(new URI(entry).toURL());
    } else if (entry.startsWith("file:/")) {
      addLocalPath(Path.of(new URI(entry.replace(" ", "%20")).getPath()), urls);
    } else if (entry.matches("[A-Za-z0-9]+://.*")) {
      throw new InvalidClassPathException(
          Remedy.Hint.CLASS_PATH.format() + " takes a local path or an HTTP URL, not " + entry);
    } else {
      for (String path : entry.split(File.pathSeparator, -1)) {
        if (!path.isEmpty()) {
          addLocalPath(Path.of(path.replaceFirst("/\\*$", "")), urls);
        }
      }
    }
  }

  private static void addLocalPath(Path path, List<URL> urls) throws IOException {
    if (!Files.exists(path)) {
      throw new NoSuchFileException(path.toString());
    }
    urls.add(path.toUri().toURL());
    if (Files.isDirectory(path)) {
      try (Stream<Path> files = Files.list(path)) {
        for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).sorted().toList()) {
          urls.add(jar.toUri().toURL());
        }
      }
    } else {
      try {
        new JarFile(path.toFile()).close();
      } catch (ZipException e) {
        throw new IOException(path + " is not a jar: " + e.getMessage(), e);
      }
    }
  }
}
