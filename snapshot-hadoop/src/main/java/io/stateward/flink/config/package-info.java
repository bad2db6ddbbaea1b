/// Loads Flink's configuration, and applies it to Flink's file systems.
///
/// [FlinkConfigurations] selects and reads the file of the release that [FlinkInstallation]
/// identifies, and [LegacyOptions] translates the options of Flink 1.x. [FileSystemSetup] loads the
/// file system plugins and logs in to Kerberos. Nothing here depends on planning or running jobs.
@NullMarked
package io.stateward.flink.config;

import org.jspecify.annotations.NullMarked;
