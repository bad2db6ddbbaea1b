/// The commands that run and control jobs, and their renderers.
@NullMarked
package io.stateward.cli.job;

import org.jspecify.annotations.NullMarked;
