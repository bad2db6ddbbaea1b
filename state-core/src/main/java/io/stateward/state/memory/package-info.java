/// Native memory, and the hashing and comparison of the keys in it.
@NullMarked
package io.stateward.state.memory;

import org.jspecify.annotations.NullMarked;
