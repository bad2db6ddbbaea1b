/// HDFS benchmarks: the NameNode RPC count of `gc`, and the run time of `copy`.
@NullMarked
package io.stateward.benchmarks.storage;

import org.jspecify.annotations.NullMarked;
