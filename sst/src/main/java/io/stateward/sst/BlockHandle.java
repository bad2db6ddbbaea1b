package io.stateward.sst;

/// The location of a block in an SST file. A trailer of compression type and checksum follows its
/// `size` bytes.
public record BlockHandle(long offset, long size) {
  public static final int TRAILER_SIZE = 5;

  public static BlockHandle read(LittleEndianReader in) {
    return new BlockHandle(in.readVarLong(), in.readVarLong());
  }

  public long end() {
    return offset + size + TRAILER_SIZE;
  }
}
