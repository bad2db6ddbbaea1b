package io.stateward.flink.plugin;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.junit.jupiter.api.Test;

/// Each factory fails with its own message, which shows which one was chosen.
class SchemeFactoryTest {
  private static final String HADOOP_FAILURE = "getSubject is not supported";

  private static class FailingFactory implements FileSystemFactory {
    private final int priority;
    private final String message;

    FailingFactory(int priority, String message) {
      this.priority = priority;
      this.message = message;
    }

    @Override
    public String getScheme() {
      return "s3";
    }

    @Override
    public int getPriority() {
      return priority;
    }

    @Override
    public FileSystem create(URI uri) throws IOException {
      throw new IOException(message);
    }
  }

  @Test
  void selectsFactoryWithHighestConfiguredPriority() {
    FileSystemFactory low = new FailingFactory(-1, "low") {};
    FileSystemFactory high = new FailingFactory(0, "high");
    assertThatThrownBy(() -> createFileSystem(Map.of(), low, high)).hasMessage("high");
    Map<String, String> settings = Map.of("fs.s3.priority." + low.getClass().getName(), "1");
    assertThatThrownBy(() -> createFileSystem(settings, low, high)).hasMessage("low");
  }

  @Test
  void skipsOrReportsPluginIncompatibleWithJavaRelease() {
    var hadoop = new FailingFactory(0, HADOOP_FAILURE);
    assertThatThrownBy(() -> createFileSystem(Map.of(), hadoop, new FailingFactory(-1, "next")))
        .hasMessage("next");
    assertThatThrownBy(() -> createFileSystem(Map.of(), hadoop))
        .hasMessageContainingAll("FailingFactory", "cannot run on Java", "flink-s3-fs-native");
  }

  private static void createFileSystem(Map<String, String> settings, FileSystemFactory... factories)
      throws IOException {
    var factory = new SchemeFactory("s3", List.of(factories));
    factory.configure(Configuration.fromMap(settings));
    factory.create(URI.create("s3://bucket"));
  }
}
