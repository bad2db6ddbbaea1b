/// Server fixtures on the loopback interface: [Hdfs] runs in the test JVM, and [StandaloneFlink] in
/// two child processes.
@NullMarked
package io.stateward.testdata.cluster;

import org.jspecify.annotations.NullMarked;
