package io.stateward.temporary;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Hidden file names that identify the process that created them, for use on any file system.
///
/// A name is `.stateward-SCOPE-PID-START-RANDOM`. `SCOPE` is a hash of the kernel's boot id, the
/// PID namespace and the user, so `PID` is only interpreted where it denotes the same process.
public final class TemporaryName {
  private static final Pattern NAME =
      Pattern.compile("\\.stateward-(\\p{XDigit}+)-(\\d{1,18})-\\d+-\\p{XDigit}{16}");

  private static final String UNKNOWN_SCOPE = "0";
  private static final String SCOPE = computeScope();

  private static final String PREFIX =
      ".stateward-"
          + SCOPE
          + "-"
          + ProcessHandle.current().pid()
          + "-"
          + ProcessHandle.current().info().startInstant().orElse(Instant.EPOCH).getEpochSecond()
          + "-";

  private TemporaryName() {}

  /// Returns a unique name that belongs to this process.
  public static String generate() {
    return PREFIX + formatHex(UUID.randomUUID());
  }

  /// Whether the process that generated `name` is known to have exited. The result is false for a
  /// name from another machine, boot, container or user, and for any other file name.
  public static boolean isAbandoned(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        && !SCOPE.equals(UNKNOWN_SCOPE)
        && parts.group(1).equals(SCOPE)
        && ProcessHandle.of(Long.parseLong(parts.group(2))).isEmpty();
  }

  static boolean isFromOtherProcess(String name) {
    return NAME.matcher(name).matches() && !name.startsWith(PREFIX);
  }

  private static String computeScope() {
    try {
      String scope =
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"))
              + Files.getAttribute(Path.of("/proc/self"), "unix:uid");
      return formatHex(UUID.nameUUIDFromBytes(scope.getBytes(StandardCharsets.UTF_8)));
    } catch (IOException | UnsupportedOperationException _) {
      return UNKNOWN_SCOPE;
    }
  }

  private static String formatHex(UUID id) {
    return HexFormat.of().toHexDigits(id.getLeastSignificantBits());
  }
}
