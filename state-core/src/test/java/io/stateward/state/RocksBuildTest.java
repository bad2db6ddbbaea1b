package io.stateward.state;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.rocksdb.RocksDB;

class RocksBuildTest {
  /// The build runs this module's tests twice. This verifies that each run loads its own RocksDB
  /// version.
  @Test
  void loadsExpectedRocksDbVersion() {
    RocksDB.loadLibrary();
    assertThat(RocksDB.rocksdbVersion().toString())
        .startsWith(System.getProperty("expected.rocksdb", "11."));
  }
}
