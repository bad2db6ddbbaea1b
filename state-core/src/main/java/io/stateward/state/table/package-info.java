/// The interfaces between the TTL layer and the layers below it: tables of bytes. RocksDB and the
/// write-back cache both implement them. Methods copy the data that they retain, and modify no
/// argument except an output parameter.
@NullMarked
package io.stateward.state.table;

import org.jspecify.annotations.NullMarked;
