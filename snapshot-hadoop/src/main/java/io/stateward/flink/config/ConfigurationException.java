package io.stateward.flink.config;

import java.io.IOException;
import java.util.Objects;

/// Flink's configuration cannot be read or applied. The message is one or two lines for the user.
public final class ConfigurationException extends IOException {
  private static final long serialVersionUID = 1L;

  ConfigurationException(String message) {
    super(message);
  }

  /// The message is `context`, followed by the message of the root cause of `cause`.
  ConfigurationException(String context, Throwable cause) {
    super(context + ": " + getRootMessage(cause), cause);
  }

  /// Stops at Flink's error for an invalid value, since its cause does not name the key.
  private static String getRootMessage(Throwable failure) {
    String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    Throwable cause = failure.getCause();
    return cause == null || message.startsWith("Could not parse value")
        ? message.lines().findFirst().orElse("")
        : getRootMessage(cause);
  }
}
