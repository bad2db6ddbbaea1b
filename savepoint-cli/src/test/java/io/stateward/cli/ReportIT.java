package io.stateward.cli;

import static io.stateward.cli.SnapshotFixtures.KNOWN_TIMESTAMPS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.stateward.testdata.types.KnownTimestampsJob;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Opens reports in headless Chromium, which must be on the `PATH` as `chromium`.
@Timeout(180)
class ReportIT {
  @TempDir Path directory;

  @Test
  void escapesMarkupInNamesAndKeys() throws Exception {
    String dom =
        renderReport(KNOWN_TIMESTAMPS, "--keys", "--at", KnownTimestampsJob.NOW, "--ttl", "6h");

    String escaped = KnownTimestampsJob.MARKUP_TEXT.replace("<", "&lt;").replace(">", "&gt;");
    assertThat(dom)
        .contains(
            "<title>Stateward report: " + KNOWN_TIMESTAMPS.getFileName() + "</title>",
            "<td>" + escaped + "</td>",
            "<td>private-" + escaped + "\\u202e\\u001b[2J")
        .contains("Expired: 240 of 600 rows", "ages run from each key's first record")
        .containsPattern("<text[^>]*>aged \\(&lt;/script&gt;")
        .doesNotContain("<img", "NaN", "undefined");
    // One size treemap, two skew charts, and an age histogram and a forecast for each of four
    // states.
    assertThat(Pattern.compile("<svg").matcher(dom).results()).hasSize(11);
  }

  @Test
  void rendersEveryStateKindWithUnknownTtl() throws Exception {
    assertThat(renderReport(SnapshotFixtures.getAllStateKindsSnapshot()))
        .contains("<td>broadcast</td>", "Keys are left out", "The snapshot does not record its TTL")
        .doesNotContain("user-1", "NaN", "undefined");
  }

  /// Returns the DOM that the browser rendered, without scripts. Serves the page from a local HTTP
  /// server, and asserts that the server receives no other request.
  private String renderReport(Path snapshot, Object... flags) throws Exception {
    Path page = directory.resolve("report.html");
    Object[] report = {"report", snapshot, "-o", page, "-C", AllStateKindsTest.getJobClassPath()};
    CliResult.run(Stream.concat(Stream.of(report), Stream.of(flags)).toArray()).assertSuccess();
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            requests.add(exchange.getRequestURI().getPath());
            exchange.sendResponseHeaders(200, Files.size(page));
            Files.copy(page, exchange.getResponseBody());
          }
        });
    server.start();
    CliResult browser;
    try {
      var chromium =
          new ProcessBuilder(
              "chromium",
              "--headless",
              "--disable-gpu",
              "--disable-quic",
              "--no-first-run",
              "--disable-background-networking",
              "--disable-component-update",
              "--disable-sync",
              "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
              "--no-proxy-server",
              "--user-data-dir=" + directory.resolve("profile"),
              "--enable-logging=stderr",
              "--virtual-time-budget=2000",
              "--dump-dom",
              "http://127.0.0.1:" + server.getAddress().getPort() + "/report.html");
      if (System.getProperty("user.name").equals("root")) {
        chromium.command().add(1, "--no-sandbox"); // Chromium does not start as root otherwise.
      }
      browser = IsolatedJvm.run(chromium, directory);
    } finally {
      server.stop(0);
    }

    // The console logs script errors and requests that the Content Security Policy blocked.
    assertThat(browser.err()).doesNotContain(":CONSOLE");
    assertThat(requests).containsExactly("/report.html");
    String dom = browser.out();
    assertThat(dom.contains("<body data-drawn=")).as("the page script completed").isTrue();
    return dom.substring(0, dom.indexOf("</main>"));
  }
}
