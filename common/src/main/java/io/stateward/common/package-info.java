/// Rules that the state backend and the snapshot library must apply in the same way. It depends
/// only on the JDK.
@NullMarked
package io.stateward.common;

import org.jspecify.annotations.NullMarked;
