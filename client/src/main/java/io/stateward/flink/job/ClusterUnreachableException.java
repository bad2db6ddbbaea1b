package io.stateward.flink.job;

import java.net.ConnectException;
import org.apache.flink.util.ExceptionUtils;

/// The cluster sent no response, or responded with HTTP 503. A later request may succeed.
public final class ClusterUnreachableException extends JobException {
  private static final long serialVersionUID = 1L;

  /// Creates an exception with `message`.
  public ClusterUnreachableException(String message, Throwable cause) {
    super(message, cause);
  }

  /// Whether the connection was refused.
  public boolean isConnectionRefused() {
    return ExceptionUtils.findThrowable(this, ConnectException.class).isPresent();
  }
}
