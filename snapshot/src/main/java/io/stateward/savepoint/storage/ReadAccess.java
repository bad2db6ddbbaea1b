package io.stateward.savepoint.storage;

import java.io.Serializable;

/// The users who may read some data: its owner, also one group, or everyone. It is the upper bound
/// for the permissions of a file that is derived from that data.
///
/// @param group the group's name if `scope` is `GROUP`, and otherwise empty
/// @param scheme the scheme of the file system that defines `group`, or empty
public record ReadAccess(Scope scope, String group, String scheme) implements Serializable {
  public static final ReadAccess OWNER = new ReadAccess(Scope.OWNER, "", "");

  /// No restriction: a new file gets the file system's default permissions.
  public static final ReadAccess EVERYONE = new ReadAccess(Scope.EVERYONE, "", "");

  /// The POSIX permission bits of the owner.
  public static final int OWNER_BITS = 0700;

  public static final int OWNER_AND_GROUP_BITS = 0770;

  /// Ordered from the most restrictive to the least restrictive.
  public enum Scope {
    OWNER,
    GROUP,
    EVERYONE
  }

  /// Returns the read access of a file, or the search access of a directory, with the POSIX
  /// permission bits `mode`.
  public static ReadAccess fromMode(int mode, boolean directory, String group, String scheme) {
    int otherBit = directory ? 01 : 04;
    // The group's bits also override those of other users, so a mode such as 0604 excludes it.
    if ((mode & (otherBit << 3)) == 0) {
      return OWNER;
    }
    return (mode & otherBit) == 0 ? new ReadAccess(Scope.GROUP, group, scheme) : EVERYONE;
  }

  /// Returns the least restrictive access that both this and `other` allow.
  public ReadAccess intersect(ReadAccess other) {
    if (equals(other) || other.equals(EVERYONE)) {
      return this;
    }
    return equals(EVERYONE) ? other : OWNER;
  }

  /// Whether a file at `location` may be readable by [#group].
  public boolean allowsGroupAt(Location location) {
    return scope == Scope.GROUP && scheme.equals(location.scheme());
  }
}
