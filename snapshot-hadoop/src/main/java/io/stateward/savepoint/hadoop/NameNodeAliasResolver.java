package io.stateward.savepoint.hadoop;

import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.client.HdfsClientConfigKeys;

/// Determines whether two authorities identify the same HDFS cluster, using only the configuration
/// and DNS. An authority may come from an untrusted snapshot, so no connection is made to it.
record NameNodeAliasResolver(Configuration configuration) {
  private static final String RPC_ADDRESS_KEY_PREFIX = "dfs.namenode.rpc-address.";

  boolean isSameNameNode(String first, String second) {
    return hasCommonAddress(first, second)
        || configuration.getTrimmedStringCollection("dfs.nameservices").stream()
            .anyMatch(
                service -> hasCommonAddress(service, first) && hasCommonAddress(service, second));
  }

  private boolean hasCommonAddress(String first, String second) {
    if (first.equalsIgnoreCase(second)) {
      return true;
    }
    List<URI> secondAddresses = getNameNodeAddresses(second);
    return getNameNodeAddresses(first).stream()
        .anyMatch(a -> secondAddresses.stream().anyMatch(b -> isSameNameNode(a, b)));
  }

  /// Returns the NameNode addresses of the nameservice `authority`, or `authority` itself.
  private List<URI> getNameNodeAddresses(String authority) {
    List<String> configured =
        Stream.concat(
                Stream.of(authority),
                configuration.getTrimmedStringCollection("dfs.ha.namenodes." + authority).stream()
                    .map(id -> authority + "." + id))
            .map(suffix -> configuration.getTrimmed(RPC_ADDRESS_KEY_PREFIX + suffix))
            .filter(Objects::nonNull)
            .toList();
    return (configured.isEmpty() ? List.of(authority) : configured)
        .stream().flatMap(NameNodeAliasResolver::parseAddress).toList();
  }

  private static Stream<URI> parseAddress(String address) {
    try {
      return Stream.of(URI.create("hdfs://" + address)).filter(uri -> uri.getHost() != null);
    } catch (IllegalArgumentException _) {
      return Stream.empty();
    }
  }

  private static boolean isSameNameNode(URI first, URI second) {
    return getPort(first) == getPort(second)
        && (first.getHost().equalsIgnoreCase(second.getHost())
            || !Collections.disjoint(resolveHost(first), resolveHost(second)));
  }

  private static int getPort(URI address) {
    return address.getPort() < 0
        ? HdfsClientConfigKeys.DFS_NAMENODE_RPC_PORT_DEFAULT
        : address.getPort();
  }

  private static List<InetAddress> resolveHost(URI address) {
    try {
      return List.of(InetAddress.getAllByName(address.getHost()));
    } catch (UnknownHostException _) {
      return List.of();
    }
  }
}
