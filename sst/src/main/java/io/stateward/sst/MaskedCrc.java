package io.stateward.sst;

import java.util.zip.CRC32C;

/// CRC-32C in the masked form that RocksDB and Snappy's framing store.
public final class MaskedCrc {
  private MaskedCrc() {}

  public static int compute(byte[] bytes, int from, int length) {
    var crc = new CRC32C();
    crc.update(bytes, from, length);
    return Integer.rotateRight((int) crc.getValue(), 15) + 0xa282ead8;
  }
}
