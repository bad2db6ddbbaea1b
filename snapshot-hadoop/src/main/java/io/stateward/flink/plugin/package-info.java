/// Flink's file system plugins. [FileSystemPlugins] combines the user's plugins with the bundled S3
/// plugin, which [BundledS3Factory] loads and [BundledS3Settings] configures.
@NullMarked
package io.stateward.flink.plugin;

import org.jspecify.annotations.NullMarked;
