package io.stateward.sst;

/// What the footer of a file says about the encoding of its blocks.
///
/// @param checksumSalt the base context checksum of format version 6; 0 in earlier versions
record SstFormat(SstInput source, int version, int checksumType, int checksumSalt) {}
