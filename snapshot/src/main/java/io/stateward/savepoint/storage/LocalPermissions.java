package io.stateward.savepoint.storage;

import io.stateward.temporary.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Reads and applies a [ReadAccess] on the local file system.
final class LocalPermissions {
  private static final int UNKNOWN_MODE = -1;

  private int defaultDirectoryMode = UNKNOWN_MODE;

  static ReadAccess getAccess(Path path) throws IOException {
    var attributes = Files.readAttributes(path, PosixFileAttributes.class);
    return ReadAccess.fromMode(
        toMode(attributes.permissions()),
        attributes.isDirectory(),
        attributes.group().getName(),
        "file");
  }

  /// Returns the permissions for a new file, before the umask. They are owner-only unless `access`
  /// is `EVERYONE`, because the file does not belong to the group of `access` yet.
  static FileAttribute<Set<PosixFilePermission>> getInitialPermissions(
      ReadAccess access, boolean directory) {
    int mode = directory ? 0777 : 0666;
    return PosixFilePermissions.asFileAttribute(
        toPermissions(access.equals(ReadAccess.EVERYONE) ? mode : mode & ReadAccess.OWNER_BITS));
  }

  /// Grants the group of `access` its default permissions on a file that was created owner-only.
  void grantGroupAccess(Path path, ReadAccess access, boolean directory) throws IOException {
    if (changeGroup(path, access)) {
      int mode = getDefaultDirectoryMode() & (directory ? 0777 : 0666);
      getView(path).setPermissions(toPermissions(mode & ReadAccess.OWNER_AND_GROUP_BITS));
    }
  }

  static void restrictPermissions(Path path, ReadAccess access) throws IOException {
    if (!access.equals(ReadAccess.EVERYONE)) {
      int mode = toMode(getView(path).readAttributes().permissions());
      getView(path).setPermissions(toPermissions(mode & ReadAccess.OWNER_BITS));
      if (changeGroup(path, access)) {
        getView(path).setPermissions(toPermissions(mode & ReadAccess.OWNER_AND_GROUP_BITS));
      }
    }
  }

  /// Returns false if `access` has no local group, or this user is not a member of it.
  private static boolean changeGroup(Path path, ReadAccess access) {
    if (!access.allowsGroupAt(Location.parse(path.toString()))) {
      return false;
    }
    try {
      var principals = path.getFileSystem().getUserPrincipalLookupService();
      getView(path).setGroup(principals.lookupPrincipalByGroupName(access.group()));
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  /// Java cannot read the umask, so it is derived from the mode of a new directory.
  private synchronized int getDefaultDirectoryMode() throws IOException {
    if (defaultDirectoryMode == UNKNOWN_MODE) {
      try (TemporaryDirectory parent = TemporaryDirectory.create()) {
        defaultDirectoryMode =
            toMode(Files.getPosixFilePermissions(Files.createDirectory(parent.resolve("umask"))));
      }
    }
    return defaultDirectoryMode;
  }

  private static PosixFileAttributeView getView(Path path) {
    return Files.getFileAttributeView(
        path, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
  }

  private static int toMode(Set<PosixFilePermission> permissions) {
    return permissions.stream().mapToInt(LocalPermissions::toBit).sum();
  }

  private static Set<PosixFilePermission> toPermissions(int mode) {
    return Stream.of(PosixFilePermission.values())
        .filter(permission -> (mode & toBit(permission)) != 0)
        .collect(Collectors.toSet());
  }

  private static int toBit(PosixFilePermission permission) {
    return switch (permission) {
      case OWNER_READ -> 0400;
      case OWNER_WRITE -> 0200;
      case OWNER_EXECUTE -> 0100;
      case GROUP_READ -> 040;
      case GROUP_WRITE -> 020;
      case GROUP_EXECUTE -> 010;
      case OTHERS_READ -> 04;
      case OTHERS_WRITE -> 02;
      case OTHERS_EXECUTE -> 01;
    };
  }
}
