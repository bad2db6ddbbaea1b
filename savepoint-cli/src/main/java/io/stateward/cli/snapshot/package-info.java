/// The commands that read, write and delete snapshots, and their renderers.
@NullMarked
package io.stateward.cli.snapshot;

import org.jspecify.annotations.NullMarked;
