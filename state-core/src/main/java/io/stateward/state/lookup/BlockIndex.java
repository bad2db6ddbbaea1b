package io.stateward.state.lookup;

import io.stateward.sst.BlockHandle;
import io.stateward.sst.SstFileReader;
import io.stateward.state.Bytes;
import io.stateward.state.memory.NativeKeys;
import io.stateward.state.memory.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/// The upper bound and location of each data block of one file, in native memory. It has the same
/// layout whatever the file's own index type.
///
/// Blocks are listed in pages, each encoded like an SST block without restart points. The last
/// bounds of the pages are stored together, so that a binary search touches few cache lines.
final class BlockIndex {
  private static final int BLOCKS_PER_PAGE = 12;
  private static final int SLOT_BYTES = 2 * Integer.BYTES;

  private final int pageCount;

  /// For each page and for the end: the offset of its last bound, and the offset of its entries.
  private ByteBuffer memory;

  BlockIndex(SstFileReader file) {
    Bytes bounds = new Bytes();
    Bytes pages = new Bytes();
    Bytes offsets = new Bytes();
    Bytes previous = new Bytes();
    Bytes handle = new Bytes();
    SstFileReader.Index blocks = file.iterateDataBlocks(new byte[0]);
    for (BlockHandle block = blocks.next(); block != null; ) {
      offsets.putInt(bounds.length());
      offsets.putInt(pages.length());
      previous.clear();
      for (int i = 0; i < BLOCKS_PER_PAGE && block != null; i++, block = blocks.next()) {
        handle.clear();
        putVarLong(handle, block.offset());
        putVarLong(handle, block.size());
        appendEntry(
            pages, previous, new Bytes(blocks.getBound(), 0, blocks.getBoundLength()), handle);
      }
      int restartCount = 0;
      pages.putInt(restartCount);
      bounds.put(previous);
    }
    pageCount = offsets.length() / SLOT_BYTES;
    offsets.putInt(bounds.length());
    offsets.putInt(pages.length());
    int boundsStart = offsets.length();
    int pagesStart = Math.addExact(boundsStart, bounds.length());
    memory =
        NativeMemory.toBuffer(NativeMemory.allocate(Math.addExact(pagesStart, pages.length())));
    for (int slot = 0; !offsets.isEmpty(); slot += SLOT_BYTES) {
      memory.putInt(slot, boundsStart + offsets.getInt());
      memory.putInt(slot + Integer.BYTES, pagesStart + offsets.getInt());
    }
    memory.put(boundsStart, bounds.array(), 0, bounds.length());
    memory.put(pagesStart, pages.array(), 0, pages.length());
  }

  /// The file's own index omits most block offsets, and the last bounds of the pages.
  static long estimateSizeBytes(SstFileReader file) {
    return file.getIndexBytes() + Long.BYTES * file.getDataBlockCount();
  }

  long getSizeBytes() {
    return memory.capacity();
  }

  int getPageCount() {
    return pageCount;
  }

  /// Returns the first page with a bound of at least `key`, or the page count if there is none.
  int findPage(Bytes key) {
    int low = 0;
    int high = pageCount;
    while (low < high) {
      int middle = (low + high) >>> 1;
      int start = memory.getInt(middle * SLOT_BYTES);
      int end = memory.getInt((middle + 1) * SLOT_BYTES);
      if (NativeKeys.compare(memory, start, end - start, key, 0) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// Replaces `out` with a page. An entry's key is a bound, and its value is a [BlockHandle].
  void copyPage(int page, Bytes out) {
    int start = memory.getInt(page * SLOT_BYTES + Integer.BYTES);
    int length = memory.getInt((page + 1) * SLOT_BYTES + Integer.BYTES) - start;
    out.clear();
    int offset = out.extend(length);
    memory.get(start, out.array(), offset, length);
  }

  void free() {
    MemorySegment freed = MemorySegment.ofBuffer(memory);
    memory = ByteBuffer.allocate(0);
    NativeMemory.free(freed);
  }

  /// Appends an entry to `page`, and replaces `previous` with its key.
  private static void appendEntry(Bytes page, Bytes previous, Bytes key, Bytes value) {
    int mismatch =
        Arrays.mismatch(previous.array(), 0, previous.length(), key.array(), 0, key.length());
    int sharedLength = mismatch < 0 ? key.length() : mismatch;
    putVarLong(page, sharedLength);
    putVarLong(page, key.length() - sharedLength);
    putVarLong(page, value.length());
    page.put(key.array(), sharedLength, key.length() - sharedLength);
    page.put(value);
    previous.clear();
    previous.put(key);
  }

  private static void putVarLong(Bytes out, long value) {
    long remaining = value;
    for (; remaining >= 0x80; remaining >>>= 7) {
      out.putByte((int) remaining | 0x80);
    }
    out.putByte((int) remaining);
  }
}
