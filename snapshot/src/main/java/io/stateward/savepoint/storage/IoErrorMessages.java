package io.stateward.savepoint.storage;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Formats a file system error as one line with the cause and an optional line with the remedy.
///
/// HDFS transmits exceptions as text, and its client wraps them several times. They are therefore
/// matched by their text, which also avoids loading Hadoop's classes for a local error.
final class IoErrorMessages {
  private static final String MISSING_TICKET_MESSAGE =
      "the Kerberos ticket is missing or has expired\n"
          + "Run kinit with a FILE: cache, or set security.kerberos.login.keytab and .principal.";

  /// A pattern in an exception's text, and the message for it, which may refer to the pattern's
  /// groups.
  private record ErrorPattern(Pattern pattern, String message) {
    ErrorPattern(String regex, String reason) {
      this(Pattern.compile(regex), reason);
    }
  }

  private static final List<ErrorPattern> HDFS_ERRORS =
      List.of(
          new ErrorPattern(
              "Permission denied: (user=.*)",
              "permission denied: $1\nAuthenticate as another user with kinit or HADOOP_USER_NAME."),
          new ErrorPattern(
              "SafeModeException",
              "the NameNode is in safe mode, and accepts no changes\n"
                  + "Retry when 'hdfs dfsadmin -safemode get' reports OFF."),
          new ErrorPattern(
              "The (\\w+ quota|Quota by storage type)( .*exceeded.*)",
              "an HDFS quota is exhausted: the $1$2\nDelete files or increase the quota."),
          new ErrorPattern(
              "StandbyException",
              "that NameNode is on standby\nUse its nameservice, and set HADOOP_CONF_DIR."),
          new ErrorPattern(
              "SIMPLE authentication is not enabled",
              "the cluster requires Kerberos\nSet HADOOP_CONF_DIR to the cluster's configuration."),
          new ErrorPattern(
              "Ticket expired|Failed to find any Kerberos tgt|Client cannot authenticate via",
              MISSING_TICKET_MESSAGE),
          new ErrorPattern(
              "InvalidToken.*(expired|can't be found in cache)",
              "the delegation token has expired\nFetch a new one, or log in with kinit."));

  private IoErrorMessages() {}

  static String formatMessage(IOException failure) {
    return switch (failure) {
      case FileNotFoundException _, NoSuchFileException _ -> "no such file or directory";
      case AccessDeniedException _ -> "permission denied";
      case FileAlreadyExistsException _ -> "it already exists";
      case DirectoryNotEmptyException _ -> "it is not empty";
      case FileSystemException e when e.getReason() != null -> e.getReason();
      default -> findHdfsMessage(failure).orElseGet(() -> stripRemoteStackTrace(failure));
    };
  }

  private static Optional<String> findHdfsMessage(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      for (ErrorPattern errorPattern : HDFS_ERRORS) {
        Matcher matcher = errorPattern.pattern.matcher(cause.toString());
        if (matcher.find()) {
          return Optional.of(
              errorPattern.pattern.matcher(matcher.group()).replaceFirst(errorPattern.message));
        }
      }
    }
    return Optional.empty();
  }

  /// Returns the message of `failure` without the remote stack trace.
  private static String stripRemoteStackTrace(IOException failure) {
    return String.valueOf(failure.getMessage()).split("\\R\\s+at ", 2)[0];
  }
}
