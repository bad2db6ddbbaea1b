package io.stateward.testdata.cluster;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.kerby.kerberos.kerb.KrbException;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.type.KerberosTime;
import org.apache.kerby.kerberos.kerb.type.ticket.TgtTicket;

/// A KDC and an HDFS cluster that requires Kerberos authentication. They run in a child process,
/// because Hadoop's security configuration is global to a JVM.
public final class KerberizedHdfs implements AutoCloseable {
  /// The client principal, which owns `/flink`.
  public static final String PRINCIPAL = "flink@EXAMPLE.COM";

  private static final String SERVER_PRINCIPAL = "hdfs/localhost@EXAMPLE.COM";

  private final Path baseDirectory;
  private final Process process;
  private final String uri;

  /// Starts the KDC and the cluster, with their files in `baseDirectory`.
  public KerberizedHdfs(Path baseDirectory) throws IOException, InterruptedException {
    this.baseDirectory = baseDirectory;
    Path log = baseDirectory.resolve("log");
    process = ChildJvm.start(KerberizedHdfs.class, log, baseDirectory.toString());
    while (!Files.exists(baseDirectory.resolve("ready"))) {
      if (process.waitFor(100, TimeUnit.MILLISECONDS)) {
        throw new IOException(
            "the Kerberized HDFS process exited during startup:\n" + Files.readString(log));
      }
    }
    uri = Files.readString(baseDirectory.resolve("uri"));
  }

  /// Returns `hdfs://localhost:PORT`.
  public String getUri() {
    return uri;
  }

  /// Returns the environment variables of a client that has no Kerberos ticket.
  public Map<String, String> getEnvironment() {
    return Map.of(
        "HADOOP_CONF_DIR", baseDirectory.resolve("conf").toString(),
        "KRB5_CONFIG", baseDirectory.resolve("conf/krb5.conf").toString(),
        "KRB5CCNAME", "FILE:" + baseDirectory.resolve("no-such-cache"));
  }

  /// Returns the keytab file of [#PRINCIPAL].
  public Path getKeytab() {
    return baseDirectory.resolve("user.keytab");
  }

  /// Returns a valid ticket cache of [#PRINCIPAL], in the format that `kinit` writes.
  public Path getTicketCache() {
    return baseDirectory.resolve("valid.cache");
  }

  /// Returns a ticket cache of [#PRINCIPAL] whose ticket expired one day ago.
  public Path getExpiredTicketCache() {
    return baseDirectory.resolve("expired.cache");
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  /// Runs the KDC and the cluster in the directory `args[0]` until standard input is closed.
  public static void main(String[] args) {
    try {
      Path baseDirectory = Path.of(args[0]);
      startKdc(baseDirectory);
      Files.writeString(baseDirectory.resolve("uri"), startHdfs(baseDirectory));
      Files.createFile(baseDirectory.resolve("ready"));
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (Exception e) {
      Thread self = Thread.currentThread();
      self.getUncaughtExceptionHandler().uncaughtException(self, e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private static void startKdc(Path baseDirectory) throws Exception {
    var kdc =
        new MiniKdc(
            MiniKdc.createConf(), Files.createDirectory(baseDirectory.resolve("kdc")).toFile());
    kdc.start();
    kdc.createPrincipal(
        baseDirectory.resolve("server.keytab").toFile(), "hdfs/localhost", "HTTP/localhost");
    kdc.createPrincipal(baseDirectory.resolve("user.keytab").toFile(), "flink");
    Path configurationDirectory = Files.createDirectory(baseDirectory.resolve("conf"));
    Files.copy(kdc.getKrb5conf().toPath(), configurationDirectory.resolve("krb5.conf"));
    writeTicketCaches(baseDirectory, kdc);
  }

  private static void writeTicketCaches(Path baseDirectory, MiniKdc kdc) throws KrbException {
    var client = new KrbClient(baseDirectory.resolve("conf").toFile());
    client.setKdcHost(kdc.getHost());
    client.setKdcTcpPort(kdc.getPort());
    client.setAllowUdp(false);
    client.init();
    TgtTicket ticket = client.requestTgt(PRINCIPAL, baseDirectory.resolve("user.keytab").toFile());
    client.storeTicket(ticket, baseDirectory.resolve("valid.cache").toFile());
    long yesterday = Instant.now().minus(Duration.ofDays(1)).toEpochMilli();
    ticket.getEncKdcRepPart().setEndTime(new KerberosTime(yesterday));
    ticket.getEncKdcRepPart().setRenewTill(new KerberosTime(yesterday));
    client.storeTicket(ticket, baseDirectory.resolve("expired.cache").toFile());
  }

  private static String startHdfs(Path baseDirectory) throws IOException {
    var site = new Configuration(false);
    site.set("hadoop.security.authentication", "kerberos");
    site.set("dfs.namenode.kerberos.principal", SERVER_PRINCIPAL);
    site.set("dfs.data.transfer.protection", "authentication");
    site.set("dfs.replication", "1");
    var server = new HdfsConfiguration();
    site.forEach(entry -> server.set(entry.getKey(), entry.getValue()));
    for (String key :
        List.of(
            "dfs.namenode.keytab.file",
            "dfs.datanode.keytab.file",
            "dfs.web.authentication.kerberos.keytab")) {
      server.set(key, baseDirectory.resolve("server.keytab").toString());
    }
    server.set("dfs.datanode.kerberos.principal", SERVER_PRINCIPAL);
    server.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@EXAMPLE.COM");
    server.setBoolean("dfs.block.access.token.enable", true);
    server.setBoolean("ignore.secure.ports.for.testing", true);
    server.setBoolean("dfs.namenode.edits.noeditlogchannelflush", true);
    UserGroupInformation.setConfiguration(server);
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(server, baseDirectory.resolve("data").toFile())
            .numDataNodes(1)
            .build();
    cluster.waitActive();
    var userDirectory = new org.apache.hadoop.fs.Path("/flink");
    cluster.getFileSystem().mkdirs(userDirectory, new FsPermission("700"));
    cluster.getFileSystem().setOwner(userDirectory, "flink", null);
    String uri = "hdfs://localhost:" + cluster.getNameNodePort();
    site.set("fs.defaultFS", uri);
    try (var out = Files.newOutputStream(baseDirectory.resolve("conf/core-site.xml"))) {
      site.writeXml(out);
    }
    return uri;
  }
}
