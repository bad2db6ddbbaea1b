/// Example jobs and fixtures.
@NullMarked
package io.stateward.testdata;

import org.jspecify.annotations.NullMarked;
