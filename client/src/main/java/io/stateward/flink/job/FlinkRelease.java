package io.stateward.flink.job;

import io.stateward.flink.config.FlinkInstallation;
import java.io.Serializable;
import org.apache.flink.runtime.checkpoint.metadata.MetadataSerializers;

/// The Flink release on which a job was planned.
///
/// @param name such as `1.20`
/// @param maxMetadataVersion the newest format of `_metadata` that it reads
public record FlinkRelease(String name, int maxMetadataVersion) implements Serializable {
  /// The release on this JVM's class path.
  static FlinkRelease detectCurrent() {
    int version = 1;
    while (canReadMetadata(version + 1)) {
      version++;
    }
    return new FlinkRelease(FlinkHome.getBundledRelease(), version);
  }

  /// Whether it is a 1.x release.
  public boolean isFlink1() {
    return FlinkInstallation.isFlink1(name);
  }

  private static boolean canReadMetadata(int version) {
    try {
      MetadataSerializers.getSerializer(version);
      return true;
    } catch (IllegalArgumentException _) {
      return false;
    }
  }
}
