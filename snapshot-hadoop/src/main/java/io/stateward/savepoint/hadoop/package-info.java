/// HDFS and Flink's file system plugins, which [FlinkFileSystemProvider] provides to the snapshot
/// library. [HadoopConfigurationLoader] and [HadoopLogin] configure the client of
/// [HdfsFileSystemAdapter]. [PluginFileSystemAdapter] adapts any plugin, and [S3FileSystemAdapter]
/// those for S3.
@NullMarked
package io.stateward.savepoint.hadoop;

import org.jspecify.annotations.NullMarked;
