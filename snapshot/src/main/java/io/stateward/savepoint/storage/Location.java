package io.stateward.savepoint.storage;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// The path of a file or directory in Flink's format: a URI without percent-encoding.
///
/// @param scheme in lower case; `file` for a local path
/// @param authority empty where there is none
/// @param path absolute, with no `.`, `..` or trailing slash
public record Location(String scheme, String authority, String path) implements Serializable {
  private static final Pattern URI_PATTERN =
      Pattern.compile("([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)|(?=/))(.*)", Pattern.DOTALL);

  /// Parses a URI, or a local path relative to the working directory.
  public static Location parse(String text) {
    Matcher uri = URI_PATTERN.matcher(text);
    if (!uri.matches()) {
      String absolute = text.startsWith("/") ? text : System.getProperty("user.dir") + "/" + text;
      return new Location("file", "", normalizePath(absolute));
    }
    String scheme = uri.group(1).toLowerCase(Locale.ROOT);
    String authority = uri.group(2) == null ? "" : uri.group(2);
    if (scheme.equals("file") && authority.equals("localhost")) {
      authority = "";
    }
    return new Location(scheme, authority, normalizePath(uri.group(3)));
  }

  public boolean isLocal() {
    return scheme.equals("file");
  }

  public Location resolve(String relative) {
    return new Location(scheme, authority, normalizePath(path + "/" + relative));
  }

  /// The root directory of this location's file system.
  public Location root() {
    return new Location(scheme, authority, "/");
  }

  /// The parent directory; the root is its own parent.
  public Location parent() {
    return resolve("..");
  }

  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /// Whether this is a descendant of `directory`. The comparison is lexical and resolves no links.
  public boolean isInside(Location directory) {
    return scheme.equals(directory.scheme)
        && authority.equalsIgnoreCase(directory.authority)
        && !path.equals(directory.path)
        && path.startsWith(directory.path.equals("/") ? "/" : directory.path + "/");
  }

  /// The form that Flink prints and stores, with a scheme even for a local file.
  public String uri() {
    return scheme + (isLocal() && authority.isEmpty() ? ":" : "://" + authority) + path;
  }

  /// A plain path for a local file, and a URI otherwise.
  @Override
  public String toString() {
    return isLocal() && authority.isEmpty() ? path : uri();
  }

  private static String normalizePath(String path) {
    Deque<String> names = new ArrayDeque<>();
    for (String name : path.split("/", -1)) {
      if (name.equals("..")) {
        names.pollLast();
      } else if (!name.isEmpty() && !name.equals(".")) {
        names.add(name);
      }
    }
    return "/" + String.join("/", names);
  }
}
