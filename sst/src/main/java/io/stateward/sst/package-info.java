/// Reads RocksDB's SST files, in the block-based table format of its `table/format.h`.
///
/// [io.stateward.sst.SstFileReader] parses a file's footer, properties and index.
/// [io.stateward.sst.BlockReader] verifies the checksum of each block and decompresses it, and
/// [io.stateward.sst.BlockCursor] iterates over its entries. Every length is checked before use.
@NullMarked
package io.stateward.sst;

import org.jspecify.annotations.NullMarked;
