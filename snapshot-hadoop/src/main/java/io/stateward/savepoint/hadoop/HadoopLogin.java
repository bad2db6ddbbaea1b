package io.stateward.savepoint.hadoop;

import io.stateward.flink.config.FileSystemSetup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;

/// Determines the user as which the HDFS client authenticates.
///
/// A Kerberos login is process-wide, because Hadoop renews only the credentials of the login user.
final class HadoopLogin {
  private HadoopLogin() {}

  static synchronized UserGroupInformation resolveUser(
      FileSystemConfiguration configuration, Configuration hadoopConfiguration) throws IOException {
    if (hadoopConfiguration
        .getTrimmed("hadoop.security.authentication", "")
        .equalsIgnoreCase("kerberos")) {
      return resolveKerberosUser(configuration, hadoopConfiguration);
    }
    if (!UserGroupInformation.isInitialized()) {
      UserGroupInformation.setConfiguration(hadoopConfiguration);
    }
    String userName = configuration.getEnvironmentVariable("HADOOP_USER_NAME");
    return userName.isEmpty()
            || !configuration.getEnvironmentVariable("HADOOP_PROXY_USER").isEmpty()
        ? UserGroupInformation.getCurrentUser()
        : UserGroupInformation.createRemoteUser(userName);
  }

  private static UserGroupInformation resolveKerberosUser(
      FileSystemConfiguration configuration, Configuration hadoopConfiguration) throws IOException {
    FileSystemSetup.applyKerberosConfiguration(configuration.flink(), configuration.environment());
    try {
      UserGroupInformation.setConfiguration(hadoopConfiguration);
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "Kerberos has no default realm; set KRB5_CONFIG to the path of a krb5.conf", e);
    }
    String keytab = configuration.flink().get(SecurityOptions.KERBEROS_LOGIN_KEYTAB, "");
    if (!keytab.isBlank() && !UserGroupInformation.isLoginKeytabBased()) {
      logInFromKeytab(
          configuration.flink().get(SecurityOptions.KERBEROS_LOGIN_PRINCIPAL, ""), keytab);
    }
    UserGroupInformation user = UserGroupInformation.getLoginUser();
    UserGroupInformation realUser = user.getRealUser() == null ? user : user.getRealUser();
    if (!realUser.hasKerberosCredentials() && user.getTokens().isEmpty()) {
      // The JDK's message for this failure, to which Storage adds the remedy.
      throw new IOException("Failed to find any Kerberos tgt");
    }
    return user;
  }

  private static void logInFromKeytab(String principal, String keytab) throws IOException {
    if (principal.isBlank()) {
      throw new IOException(
          "security.kerberos.login.keytab requires security.kerberos.login.principal");
    }
    if (!Files.isReadable(Path.of(keytab))) {
      throw new IOException("the Kerberos keytab " + keytab + " is missing or unreadable");
    }
    try {
      UserGroupInformation.loginUserFromKeytab(principal, keytab);
    } catch (IOException e) {
      String cause = String.valueOf(ExceptionUtils.getRootCause(e).getMessage()).strip();
      throw new IOException(
          "the Kerberos login as %s from %s failed: %s"
              .formatted(
                  principal,
                  keytab,
                  cause.contains("Unable to obtain password")
                      ? "the keytab has no key for that principal"
                      : cause));
    }
  }
}
