package io.stateward.cli;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/// Reads the listening sockets of a process from `/proc`.
final class ListeningSockets {
  private ListeningSockets() {}

  static List<Integer> listPorts(ProcessHandle process) throws IOException {
    return listAddresses(process).stream()
        .map(address -> Integer.parseInt(address.substring(address.indexOf(':') + 1), 16))
        .toList();
  }

  /// Returns the local addresses of the listening TCP sockets of `process`, in the hexadecimal
  /// format of `/proc/net/tcp`.
  static List<String> listAddresses(ProcessHandle process) throws IOException {
    Path proc = Path.of("/proc/" + process.pid());
    var sockets = new ArrayList<String>();
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(proc.resolve("fd"))) {
      for (Path descriptor : descriptors) {
        try {
          sockets.add(Files.readSymbolicLink(descriptor).toString());
        } catch (java.nio.file.NoSuchFileException _) {
          // The descriptor was closed after the directory was listed.
        }
      }
    }
    var addresses = new ArrayList<String>();
    for (Path table : List.of(proc.resolve("net/tcp"), proc.resolve("net/tcp6"))) {
      for (String row : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = row.strip().split(" +", -1);
        if (fields[3].equals("0A") && sockets.contains("socket:[" + fields[9] + "]")) {
          addresses.add(fields[1]);
        }
      }
    }
    return addresses;
  }
}
