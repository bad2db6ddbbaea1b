package io.stateward.savepoint.storage;

import java.time.Instant;

/// The attributes of one directory entry.
public record FileInfo(Location location, Kind kind, long size, Instant modified) {
  /// `OTHER` is a device, a pipe or a socket.
  public enum Kind {
    FILE,
    DIRECTORY,
    LINK,
    OTHER
  }
}
