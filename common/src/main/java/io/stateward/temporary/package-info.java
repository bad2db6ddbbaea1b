/// Temporary directories and staging names that a later process cleans up after a crash. The
/// package depends only on the JDK.
@NullMarked
package io.stateward.temporary;

import org.jspecify.annotations.NullMarked;
